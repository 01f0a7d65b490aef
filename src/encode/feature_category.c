/* Features of one category, with values of their own for unseen and missing levels: its code, or
 * a number looked up by that code. */
#include "encode/look_up.h"

#include <math.h>

static const char *category_fault(const hb_schema *schema, const hb_feature *feature)
{
    const hb_levels *levels = hb_schema_column(schema, feature->columns[0])->levels;
    if (feature->n_columns != 1 || levels == NULL)
        return "must read one column, a category";
    const int64_t n_values = feature->kind == HB_FEATURE_LOOKUP ? hb_levels_count(levels) : 0;
    if (feature->n_numbers != HB_CATEGORY_VALUES + n_values || feature->n_keys != 0)
        return "has the wrong number of values for its category's levels";
    return NULL;
}

static hornbeam_status derive_code(const hb_feature *feature, const hb_source *source, hb_rows rows,
                                   double *values, hornbeam_error *error)
{
    HB_TRY(source->read(source, feature->columns[0], rows, values, error));
    for (int64_t index = 0; index < rows.count; index++)
        if (isnan(values[index]))
            values[index] = feature->numbers[hb_digit_of_code(values[index], feature->n_numbers)];
    return HORNBEAM_OK;
}

const hb_feature_methods hb_code_feature = {category_fault, derive_code};

static hornbeam_status derive_lookup(const hb_feature *feature, const hb_source *source,
                                     hb_rows rows, double *values, hornbeam_error *error)
{
    HB_TRY(source->read(source, feature->columns[0], rows, values, error));
    for (int64_t index = 0; index < rows.count; index++)
        values[index] = feature->numbers[hb_digit_of_code(values[index], feature->n_numbers)];
    return HORNBEAM_OK;
}

const hb_feature_methods hb_lookup_feature = {category_fault, derive_lookup};
