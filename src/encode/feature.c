#include "encode/feature.h"

#include <math.h>

/* Each split on a feature costs explanations something for each of its columns. */
enum { MOST_COLUMNS_OF_A_FEATURE = 64 };

static const hb_feature_methods *const METHODS[HB_N_FEATURE_KINDS] = {
    [HB_FEATURE_VALUE] = &hb_value_feature,
    [HB_FEATURE_ADJUSTED] = &hb_adjusted_feature,
    [HB_FEATURE_CODE] = &hb_code_feature,
    [HB_FEATURE_LOOKUP] = &hb_lookup_feature,
    [HB_FEATURE_COUNTER] = &hb_counter_feature,
    [HB_FEATURE_COMBINATION] = &hb_combination_feature,
    [HB_FEATURE_CALENDAR] = &hb_calendar_feature,
    [HB_FEATURE_TERM] = &hb_term_feature,
    [HB_FEATURE_TEXT_SCORE] = &hb_text_score_feature,
    [HB_FEATURE_PROJECTION] = &hb_projection_feature,
};

hornbeam_status hb_feature_derive(const hb_source *source, int64_t feature, hb_rows rows,
                                  double *values, hornbeam_error *error)
{
    const hb_feature described = hb_schema_feature(source->schema, feature);
    return METHODS[described.kind]->derive(&described, source, rows, values, error);
}

bool hb_feature_reads_one(const hb_schema *schema, const hb_feature *feature,
                          hornbeam_column_kind kind)
{
    return feature->n_columns == 1 && hb_schema_column(schema, feature->columns[0])->kind == kind &&
           feature->n_keys == 0;
}

bool hb_feature_picks_one(const hb_feature *feature, int64_t count)
{
    const double position = feature->n_numbers == 1 ? feature->numbers[0] : -1;
    return position >= 0 && position < (double)count && position == floor(position);
}

bool hb_feature_has_coefficients(const hb_feature *feature, int64_t count)
{
    for (int64_t index = 0; index < feature->n_numbers; index++)
        if (!isfinite(feature->numbers[index]))
            return false;
    return feature->n_numbers == count;
}

static const char *column_fault(const hb_column *column)
{
    const bool is_category = column->kind == HORNBEAM_COLUMN_CATEGORY;
    if (column->kind < HORNBEAM_COLUMN_NUMBER || column->kind > HORNBEAM_COLUMN_EMBEDDING)
        return "is of an unknown kind, perhaps from a later version of hornbeam";
    if (column->flags > HB_ALL_COLUMN_FLAGS)
        return "has an unknown flag, perhaps from a later version of hornbeam";
    if (is_category != (column->levels != NULL))
        return "must have levels if, and only if, it is a category";
    if (!is_category && (column->flags & HORNBEAM_FLAG_MATRIX_HOLDS_CODES))
        return "is not a category, so a matrix cannot hold its codes";
    if ((column->kind == HORNBEAM_COLUMN_TEXT) != (column->vocabulary != NULL))
        return "is text without a vocabulary, which only training makes";
    if ((column->kind == HORNBEAM_COLUMN_EMBEDDING) != (column->width > 0))
        return "is an embedding without a width, which only training sets";
    if (!isfinite(column->origin))
        return "has an origin that is not finite";
    return NULL;
}

static const char *feature_fault(const hb_schema *schema, int64_t position)
{
    const hb_feature feature = hb_schema_feature(schema, position);
    if ((unsigned)feature.kind >= HB_N_FEATURE_KINDS)
        return "is of an unknown kind, perhaps from a later version of hornbeam";
    if (feature.n_columns == 0)
        return "reads no column";
    if (feature.n_columns > MOST_COLUMNS_OF_A_FEATURE)
        return "reads more than 64 columns";
    for (int64_t index = 0; index < feature.n_columns; index++)
        if (feature.columns[index] < 0 || feature.columns[index] >= schema->n_columns)
            return "reads a column that is out of range";
    return METHODS[feature.kind]->fault(schema, &feature);
}

hornbeam_status hb_schema_check(const hb_schema *schema, hornbeam_error *error)
{
    for (int64_t column = 0; column < schema->n_entries; column++) {
        const char *fault = column_fault(hb_schema_column(schema, column));
        if (fault != NULL)
            return HB_FAIL(error, HORNBEAM_INVALID_MODEL, "%s %s",
                           hb_column_label(&schema->names, column).text, fault);
    }
    for (int64_t feature = 0; feature < schema->n_features; feature++) {
        const char *fault = feature_fault(schema, feature);
        if (fault != NULL)
            return HB_FAIL(error, HORNBEAM_INVALID_MODEL, "feature %" PRId64 " %s", feature, fault);
    }
    return HORNBEAM_OK;
}
