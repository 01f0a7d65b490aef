#include "encode/reader.h"

#include "base/memory.h"
#include "encode/column.h"
#include "encode/feature.h"

#include <math.h>

struct hb_reader {
    const hb_schema *schema;
    const hornbeam_table *table;
    /* One for each of the schema's columns. A matrix needs none, so opening it costs the same
     * however wide it is. */
    int64_t n_bindings;
    bool has_text;   /* that has not been tokenised */
    bool is_focused; /* then its bindings own only their documents */
    hb_binding bindings[];
};

static hornbeam_status bind_by_name(hb_reader *reader, hornbeam_error *error)
{
    const hb_schema *schema = reader->schema;
    const hornbeam_table *table = reader->table;
    for (int64_t given = 0; given < table->n_columns; given++) {
        int64_t column = -1;
        HB_TRY(hb_schema_find_column(schema, hb_texts_get(&table->names.texts, given), &column,
                                     error));
        if (column < 0)
            continue;
        if (reader->bindings[column].schema != NULL)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA, "%s is duplicated, with other spacing",
                           hb_column_label(&schema->names, column).text);
        reader->bindings[column] = hb_bind(schema, column, hb_table_view(table, given));
    }
    for (int64_t column = 0; column < schema->n_columns; column++)
        if (reader->bindings[column].schema == NULL)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA, "the model needs %s, which is missing",
                           hb_column_label(&schema->names, column).text);
    return HORNBEAM_OK;
}

static void bind_by_position(hb_reader *reader)
{
    for (int64_t column = 0; column < reader->n_bindings; column++)
        reader->bindings[column] =
            hb_bind(reader->schema, column, hb_table_view(reader->table, column));
}

static bool matches_by_name(const hb_schema *schema, const hornbeam_table *table)
{
    return table->names.texts.count > 0 && schema->names.texts.count > 0;
}

static hornbeam_status bind_columns(hb_reader *reader, hornbeam_error *error)
{
    if (matches_by_name(reader->schema, reader->table))
        HB_TRY(bind_by_name(reader, error));
    else
        bind_by_position(reader);
    for (int64_t column = 0; column < reader->n_bindings; column++) {
        HB_TRY(hb_binding_prepare(&reader->bindings[column], reader->table->n_rows, error));
        reader->has_text |= hb_schema_column(reader->schema, column)->vocabulary != NULL;
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_reader_open(const hb_schema *schema, const hornbeam_table *table,
                               hb_reader **reader, hornbeam_error *error)
{
    *reader = NULL;
    HB_TRY(hb_table_check_on_host(table, error));
    if (!matches_by_name(schema, table) && table->n_columns != schema->n_columns)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the table has %" PRId64 " columns, but the model needs %" PRId64,
                       table->n_columns, schema->n_columns);
    const int64_t n_bindings = hb_table_is_matrix(table) ? 0 : schema->n_columns;
    *reader = hb_allocate(1, sizeof **reader + (size_t)n_bindings * sizeof(hb_binding));
    if (*reader == NULL)
        return HB_OUT_OF_MEMORY(error, "reading a table");
    **reader = (hb_reader){.schema = schema, .table = table, .n_bindings = n_bindings};
    const hornbeam_status status = bind_columns(*reader, error);
    if (status != HORNBEAM_OK) {
        hb_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

void hb_reader_close(hb_reader *reader)
{
    if (reader == NULL)
        return;
    for (int64_t column = 0; column < reader->n_bindings; column++)
        if (reader->is_focused)
            hb_documents_free(reader->bindings[column].documents);
        else
            hb_binding_release(&reader->bindings[column]);
    hb_free(reader);
}

static hornbeam_status tokenise_rows(hb_reader *reader, hb_rows rows, int n_threads,
                                     hb_cancel cancel, hornbeam_error *error)
{
    for (int64_t column = 0; column < reader->n_bindings; column++) {
        hb_binding *binding = &reader->bindings[column];
        const hb_vocabulary *vocabulary = hb_schema_column(reader->schema, column)->vocabulary;
        if (vocabulary != NULL && binding->view.holds == HB_CELL_TEXT)
            HB_TRY(hb_documents_create(vocabulary, &binding->view, rows.first, rows.count,
                                       n_threads, cancel, &binding->documents, error));
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_reader_tokenise(hb_reader *reader, int n_threads, hb_cancel cancel,
                                   hornbeam_error *error)
{
    reader->has_text = false;
    return tokenise_rows(reader, (hb_rows){.count = reader->table->n_rows}, n_threads, cancel,
                         error);
}

hornbeam_status hb_reader_focus(const hb_reader *reader, hb_rows rows, hb_reader **focused,
                                hornbeam_error *error)
{
    *focused = NULL;
    if (!reader->has_text)
        return HORNBEAM_OK;
    *focused =
        hb_duplicate(reader, 1, sizeof *reader + (size_t)reader->n_bindings * sizeof(hb_binding));
    if (*focused == NULL)
        return HB_OUT_OF_MEMORY(error, "reading a table");
    (*focused)->is_focused = true;
    for (int64_t column = 0; column < reader->n_bindings; column++)
        (*focused)->bindings[column].documents = NULL;
    return tokenise_rows(*focused, rows, 1, (hb_cancel){0}, error);
}

hb_documents *hb_reader_documents(const hb_reader *reader, int64_t column)
{
    return reader->n_bindings > 0 ? reader->bindings[column].documents : NULL;
}

hb_binding hb_reader_binding(const hb_reader *reader, int64_t column)
{
    return reader->n_bindings > 0
               ? reader->bindings[column]
               : hb_bind(reader->schema, column, hb_table_view(reader->table, column));
}

static hornbeam_status read_table(const hb_source *source, int64_t column, hb_rows rows,
                                  double *values, hornbeam_error *error)
{
    const hb_binding binding = hb_reader_binding(source->data, column);
    return hb_binding_read(&binding, rows, values, error);
}

hornbeam_status hb_reader_read(const hb_reader *reader, int64_t feature, hb_rows rows,
                               double *values, hornbeam_error *error)
{
    const hb_source source = {read_table, reader->schema, reader,
                              reader->n_bindings > 0 ? reader->bindings : NULL};
    return hb_feature_derive(&source, feature, rows, values, error);
}

/* The column whose value a feature is, or -1. */
static int64_t plain_column(const hb_schema *schema, int64_t feature)
{
    const hb_feature described = hb_schema_feature(schema, feature);
    return described.kind == HB_FEATURE_VALUE ? described.columns[0] : -1;
}

bool hb_reader_view(const hb_reader *reader, int64_t feature, hb_vector *view)
{
    const int64_t column = plain_column(reader->schema, feature);
    if (column < 0 || reader->table->is_sparse)
        return false;
    const hb_binding binding = hb_reader_binding(reader, column);
    *view = binding.view.values;
    return hb_binding_copies(&binding);
}

int64_t hb_reader_copied_column(const hb_reader *reader, int64_t feature)
{
    const int64_t column = plain_column(reader->schema, feature);
    if (column < 0 || !hb_table_is_matrix(reader->table))
        return -1;
    const hb_binding binding = hb_reader_binding(reader, column);
    return hb_binding_copies(&binding) ? column : -1;
}

int64_t hb_feature_copied_column(const hb_schema *schema, int64_t feature)
{
    const int64_t column = plain_column(schema, feature);
    return column >= 0 && hb_column_copies(hb_schema_column(schema, column), true) ? column : -1;
}

static hornbeam_status read_row(const hb_source *source, int64_t column, hb_rows rows,
                                double *value, hornbeam_error *error)
{
    (void)rows;
    const double *row = source->data;
    return hb_column_value(source->schema, column, row[column], value, error);
}

hornbeam_status hb_feature_of_row(const hb_schema *schema, int64_t feature, const double *row,
                                  double *value, hornbeam_error *error)
{
    const hb_source source = {read_row, schema, row, NULL};
    return hb_feature_derive(&source, feature, (hb_rows){.count = 1}, value, error);
}

static hornbeam_status read_number(const hb_source *source, int64_t column, hb_rows rows,
                                   double *value, hornbeam_error *error)
{
    (void)rows;
    return hb_column_value(source->schema, column, *(const double *)source->data, value, error);
}

double hb_feature_of_number(const hb_schema *schema, int64_t feature, double number)
{
    const hb_source source = {read_number, schema, &number, NULL};
    double value = NAN;
    const hornbeam_status status =
        hb_feature_derive(&source, feature, (hb_rows){.count = 1}, &value, NULL);
    return status == HORNBEAM_OK ? value : NAN;
}

double hb_feature_of_absent(const hb_schema *schema, int64_t feature)
{
    const hb_column *column =
        hb_schema_column(schema, hb_schema_feature(schema, feature).columns[0]);
    return hb_feature_of_number(schema, feature,
                                column->flags & HORNBEAM_FLAG_ABSENT_IS_MISSING ? NAN : 0);
}
