#include "bin/source.h"

#include "base/arithmetic.h"
#include "base/limits.h"
#include "base/memory.h"
#include "encode/column.h"

static hornbeam_status drop_weightless_rows(hb_bin_source *source, hornbeam_error *error)
{
    const hb_field *weights = &source->table->fields[HB_FIELD_WEIGHT];
    const int64_t n_rows = source->table->n_rows;
    if (weights->width != 1)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA, "each row takes one weight, not %" PRId64,
                       weights->width);
    source->n_rows = 0;
    for (int64_t row = 0; row < n_rows; row++) {
        const double weight = hb_vector_get(&weights->values, row);
        if (!isfinite(weight) || weight < 0)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                           "the weight of row %" PRId64 " is %g; weights must be finite and not "
                           "negative",
                           row, weight);
        source->n_rows += weight > 0;
    }
    if (source->n_rows == n_rows)
        return HORNBEAM_OK;
    source->kept = hb_allocate(source->n_rows, sizeof *source->kept);
    if (source->kept == NULL)
        return HB_OUT_OF_MEMORY(error, "the rows that have weight");
    for (int64_t row = 0, n_kept = 0; row < n_rows && n_kept < source->n_rows; row++)
        if (hb_vector_get(&weights->values, row) > 0)
            source->kept[n_kept++] = row;
    return HORNBEAM_OK;
}

static hornbeam_status find_copied_features(hb_bin_source *source, hornbeam_error *error)
{
    const hb_schema *schema = source->schema;
    source->is_copied = hb_allocate(schema->n_features, sizeof *source->is_copied);
    if (source->is_copied == NULL)
        return HB_OUT_OF_MEMORY(error, "a sparse table's columns");
    for (int64_t index = 0; index < schema->n_features; index++) {
        const hb_feature feature = hb_schema_feature(schema, index);
        source->is_copied[index] =
            feature.kind == HB_FEATURE_VALUE &&
            hb_column_copies(hb_schema_column(schema, feature.columns[0]), true);
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_bin_source_open(const hornbeam_table *table, const hb_schema *schema,
                                   hb_bin_source *source, hornbeam_error *error)
{
    *source = (hb_bin_source){.table = table, .schema = schema, .n_rows = table->n_rows};
    if (table->fields[HB_FIELD_WEIGHT].width > 0)
        HB_TRY(drop_weightless_rows(source, error));
    if (table->is_sparse)
        HB_TRY(find_copied_features(source, error));
    return hb_reader_open(schema, table, &source->reader, error);
}

static hornbeam_status open_tokenised(const hb_pieces *pieces, const hornbeam_table *table,
                                      const hb_schema *schema, hb_bin_source *source,
                                      hornbeam_error *error)
{
    HB_TRY(hb_bin_source_open(table, schema, source, error));
    return hb_reader_tokenise(source->reader, pieces->n_threads, pieces->cancel, error);
}

hornbeam_status hb_bin_source_open_all(hb_pieces *pieces, const hb_schema *schema,
                                       hb_bin_source *source, hornbeam_error *error)
{
    const hornbeam_table *outline = &pieces->outline;
    if (pieces->is_whole)
        return open_tokenised(pieces, pieces->table, schema, source, error);
    *source = (hb_bin_source){
        .table = outline, .schema = schema, .n_rows = outline->n_rows, .pieces = pieces};
    return outline->fields[HB_FIELD_WEIGHT].width > 0 ? drop_weightless_rows(source, error)
                                                      : HORNBEAM_OK;
}

typedef struct pass {
    const hb_bin_source *source;
    hb_source_visitor visit;
    void *context;
    int64_t n_rows;
} pass;

static hornbeam_status visit_piece(void *context, const hornbeam_table *table, int64_t first_row,
                                   hornbeam_error *error)
{
    pass *now = context;
    hb_bin_source piece;
    hornbeam_status status =
        open_tokenised(now->source->pieces, table, now->source->schema, &piece, error);
    piece.first_row = now->n_rows;
    piece.first_table_row = first_row;
    if (status == HORNBEAM_OK)
        status = now->visit(now->context, &piece, error);
    now->n_rows += piece.n_rows;
    hb_bin_source_close(&piece);
    return status;
}

hornbeam_status hb_bin_source_each(const hb_bin_source *source, hb_source_visitor visit,
                                   void *context, hornbeam_error *error)
{
    if (source->pieces == NULL)
        return visit(context, source, error);
    return hb_pieces_visit(source->pieces, visit_piece, &(pass){source, visit, context, 0}, error);
}

void hb_bin_source_close(hb_bin_source *source)
{
    hb_reader_close(source->reader);
    hb_free(source->kept);
    hb_free(source->is_copied);
}

hb_rows hb_bin_source_rows(const hb_bin_source *source, int64_t first, int64_t count)
{
    return hb_rows_slice((hb_rows){0, source->n_rows, source->kept}, first, count);
}

/* `row` lies between the first and the last of `rows`. -1 if it is not one of them. */
static int64_t position_of(hb_rows rows, int64_t row)
{
    if (rows.list == NULL)
        return row - rows.first;
    int64_t position = 0;
    for (int64_t n_left = rows.count; n_left > 1; n_left -= n_left / 2)
        position += rows.list[position + n_left / 2] <= row ? n_left / 2 : 0;
    return rows.list[position] == row ? position : -1;
}

typedef struct visit_plan {
    const hb_bin_source *source;
    hb_rows rows;
    hb_entry_visitor visit;
    void *context;
} visit_plan;

/* Visits the entries of one row or column whose indices run from `first` up to `end`. */
static bool visit_line(const visit_plan *plan, int64_t line, int64_t first, int64_t end)
{
    const hb_sparse *sparse = &plan->source->table->sparse;
    const int64_t stored_line = sparse->by_row ? hb_row_at(plan->rows, line) : line;
    const int64_t end_entry = hb_sparse_offset(sparse, stored_line + 1);
    for (int64_t entry = hb_sparse_seek(sparse, stored_line, first); entry < end_entry; entry++) {
        const int64_t index = hb_sparse_index(sparse, entry);
        if (index >= end)
            break;
        const int64_t position = sparse->by_row ? line : position_of(plan->rows, index);
        const int64_t feature = sparse->by_row ? index : line;
        if (position < 0)
            continue;
        double value = hb_vector_get(&sparse->values, entry);
        if (!plan->source->is_copied[feature])
            value = hb_feature_of_number(plan->source->schema, feature, value);
        if (!plan->visit(plan->context, position, feature, value))
            return false;
    }
    return true;
}

hornbeam_status hb_bin_source_visit(const hb_bin_source *source, hb_rows rows,
                                    int64_t first_feature, int64_t end_feature,
                                    hb_entry_visitor visit, void *context, hornbeam_error *error)
{
    const visit_plan plan = {source, rows, visit, context};
    bool has_memory = true;
    if (source->table->sparse.by_row)
        for (int64_t position = 0; has_memory && position < rows.count; position++)
            has_memory = visit_line(&plan, position, first_feature, end_feature);
    else if (rows.count > 0)
        for (int64_t feature = first_feature; has_memory && feature < end_feature; feature++)
            has_memory =
                visit_line(&plan, feature, hb_row_at(rows, 0), hb_row_at(rows, rows.count - 1) + 1);
    return has_memory ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "a sparse table's entries");
}
