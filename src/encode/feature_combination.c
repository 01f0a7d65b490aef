/* A number looked up by the levels of several categories together.
 *
 * The key is a mixed-radix integer with a digit for each column, the first the most significant:
 * see hb_digit_of_code. The feature's `numbers` are the value for an unknown key, and then a value
 * for each of its rising `keys`. */
#include "encode/look_up.h"

static const char *combination_fault(const hb_schema *schema, const hb_feature *feature)
{
    if (feature->n_numbers != 1 + feature->n_keys)
        return "has the wrong number of parameters";
    int64_t n_possible = 1;
    for (int64_t index = 0; index < feature->n_columns; index++) {
        if (hb_schema_column(schema, feature->columns[index])->kind != HORNBEAM_COLUMN_CATEGORY)
            return "combines a column that is not a category";
        if (__builtin_mul_overflow(n_possible, hb_category_radix(schema, feature->columns[index]),
                                   &n_possible))
            return "combines too many levels for its keys";
    }
    return hb_keys_fault(feature);
}

static hornbeam_status derive_combination(const hb_feature *feature, const hb_source *source,
                                          hb_rows rows, double *values, hornbeam_error *error)
{
    for (int64_t done = 0; done < rows.count; done += HB_LOOK_UP_ROWS, values += HB_LOOK_UP_ROWS) {
        const hb_rows block = hb_rows_slice(rows, done, HB_LOOK_UP_ROWS);
        uint64_t keys[HB_LOOK_UP_ROWS];
        for (int64_t index = 0; index < block.count; index++)
            keys[index] = 0;
        for (int64_t part = 0; part < feature->n_columns; part++) {
            HB_TRY(source->read(source, feature->columns[part], block, values, error));
            const int64_t radix = hb_category_radix(source->schema, feature->columns[part]);
            for (int64_t index = 0; index < block.count; index++)
                keys[index] = keys[index] * (uint64_t)radix +
                              (uint64_t)hb_digit_of_code(values[index], radix);
        }
        hb_look_up_keys(feature, keys, block.count, values);
    }
    return HORNBEAM_OK;
}

const hb_feature_methods hb_combination_feature = {combination_fault, derive_combination};
