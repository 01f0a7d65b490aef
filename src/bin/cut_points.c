#include "bin/cut_points.h"

#include "encode/reader.h"

static hornbeam_status check_points(hb_number_list points, const hb_schema *schema, int64_t column,
                                    hornbeam_error *error)
{
    const char *fault = NULL;
    for (int64_t index = 1; index < points.length; index++)
        if (points.numbers[index] <= points.numbers[index - 1])
            fault = "its points must rise, with none repeated";
    if (points.length > HB_MAX_BINS - 2)
        fault = "a column takes at most 254 points";
    if (!hb_column_is_ordered(hb_schema_column(schema, column)))
        fault = "a category, a text or an embedding has no order; pass it as numbers";
    if (fault != NULL)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "cut_points names %s, but %s",
                       hb_column_label(&schema->names, column).text, fault);
    return HORNBEAM_OK;
}

/* Returns how many there are. Points far from the column's origin may round to the same edge. */
static int edges_of(hb_number_list points, const hb_column *column, double edges[HB_MAX_BINS])
{
    int n_edges = 0;
    for (int64_t index = 0; index < points.length && n_edges < HB_MAX_BINS; index++) {
        edges[n_edges] = points.numbers[index] - column->origin;
        n_edges += n_edges == 0 || edges[n_edges] > edges[n_edges - 1];
    }
    return n_edges;
}

/* Whatever else derives from the column, such as a date's month, would cut it elsewhere. */
static hornbeam_status impose(hb_number_list points, const hb_schema *schema, int64_t column,
                              hb_cuts *cuts, hornbeam_error *error)
{
    double edges[HB_MAX_BINS];
    const int n_edges = edges_of(points, hb_schema_column(schema, column), edges);
    if (!hb_cuts_store_edges(&cuts[column], edges, n_edges))
        return HB_OUT_OF_MEMORY(error, "cut points");
    cuts[column].unstored_bin = hb_cuts_bin(&cuts[column], hb_feature_of_absent(schema, column));
    for (int64_t feature = schema->n_columns; feature < schema->n_features; feature++)
        cuts[feature].can_split &= hb_schema_feature(schema, feature).columns[0] != column;
    return HORNBEAM_OK;
}

hornbeam_status hb_impose_cut_points(hb_number_list lists, const hb_schema *schema, hb_cuts *cuts,
                                     hornbeam_error *error)
{
    int64_t n_lists = 0;
    for (hb_number_list rest = lists; rest.length > 0; n_lists++)
        (void)hb_take_list(&rest);
    if (n_lists > 0 && n_lists != schema->n_columns)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "cut_points has %" PRId64 " lists, but the table has %" PRId64 " columns",
                       n_lists, schema->n_columns);
    for (int64_t column = 0; column < n_lists; column++) {
        const hb_number_list points = hb_take_list(&lists);
        if (points.length == 0 || hb_column_is_blank(hb_schema_column(schema, column)))
            continue;
        HB_TRY(check_points(points, schema, column, error));
        HB_TRY(impose(points, schema, column, cuts, error));
    }
    return HORNBEAM_OK;
}

bool hb_has_cut_points(hb_number_list lists, const hb_schema *schema, const hb_cuts *cuts)
{
    for (int64_t column = 0; lists.length > 0; column++) {
        const hb_number_list points = hb_take_list(&lists);
        if (column == schema->n_columns)
            return false;
        if (points.length == 0 || hb_column_is_blank(hb_schema_column(schema, column)))
            continue;
        double edges[HB_MAX_BINS] = {0};
        const int n_edges = edges_of(points, hb_schema_column(schema, column), edges);
        if (cuts[column].n_bins != n_edges + 2)
            return false;
        for (int index = 0; index < n_edges; index++)
            if (cuts[column].edges[index] != edges[index])
                return false;
    }
    return true;
}
