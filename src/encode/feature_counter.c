/* CatBoost's counter: a number looked up by a hash of several columns.
 *
 * The feature's `numbers` are an element's kind and its operand for each column, then the value
 * for an unknown key, then a value for each of its rising `keys`. */
#include "encode/look_up.h"

static const uint64_t MULTIPLIER = 0x4906ba494954cb65U;

static const char *counter_fault(const hb_schema *schema, const hb_feature *feature)
{
    if (feature->n_numbers != 2 * feature->n_columns + 1 + feature->n_keys)
        return "has the wrong number of parameters";
    for (int64_t index = 0; index < feature->n_columns; index++) {
        const double element = feature->numbers[2 * index];
        if (!(element >= 0 && element <= HORNBEAM_KEY_ABOVE_OR_MISSING) || element != (int)element)
            return "has an element of an unknown kind";
        if (element == HORNBEAM_KEY_HASH &&
            hb_schema_column(schema, feature->columns[index])->kind != HORNBEAM_COLUMN_HASHED)
            return "takes the hash of a column that is not hashed";
    }
    return hb_keys_fault(feature);
}

static uint64_t element_value(hornbeam_key_element element, double operand, double value)
{
    switch (element) {
    case HORNBEAM_KEY_HASH:
        return (uint64_t)(int64_t)(value >= 0x1p31 ? value - 0x1p32 : value);
    case HORNBEAM_KEY_EQUALS:
        return value == operand;
    case HORNBEAM_KEY_ABOVE:
        return value > operand;
    default:
        return !(value <= operand);
    }
}

static hornbeam_status derive_block(const hb_feature *feature, const hb_source *source,
                                    hb_rows rows, double *values, hornbeam_error *error)
{
    uint64_t hashes[HB_LOOK_UP_ROWS];
    for (int64_t index = 0; index < rows.count; index++)
        hashes[index] = 0;
    for (int64_t column = 0; column < feature->n_columns; column++) {
        HB_TRY(source->read(source, feature->columns[column], rows, values, error));
        const hornbeam_key_element element = (hornbeam_key_element)feature->numbers[2 * column];
        const double operand = feature->numbers[2 * column + 1];
        for (int64_t index = 0; index < rows.count; index++)
            hashes[index] =
                MULTIPLIER *
                (hashes[index] + MULTIPLIER * element_value(element, operand, values[index]));
    }
    hb_look_up_keys(feature, hashes, rows.count, values);
    return HORNBEAM_OK;
}

static hornbeam_status derive_counter(const hb_feature *feature, const hb_source *source,
                                      hb_rows rows, double *values, hornbeam_error *error)
{
    for (int64_t done = 0; done < rows.count; done += HB_LOOK_UP_ROWS)
        HB_TRY(derive_block(feature, source, hb_rows_slice(rows, done, HB_LOOK_UP_ROWS),
                            values + done, error));
    return HORNBEAM_OK;
}

const hb_feature_methods hb_counter_feature = {counter_fault, derive_counter};
