/* The encoder of text columns: linear scores of their TF-IDF vectors. */
#include "bin/linear.h"

typedef struct text_column {
    const hb_documents *documents;
    const hb_vocabulary *vocabulary;
    const hb_row_set *rows;
} text_column;

/* A table in memory has been tokenised already, for its other features. */
static hornbeam_status open_documents(const hb_bin_source *source, int32_t column, void **store,
                                      hornbeam_error *error)
{
    if (hb_schema_column(source->schema, column)->vocabulary == NULL)
        return HORNBEAM_OK;
    if (source->pieces == NULL) {
        hb_documents *documents = hb_reader_documents(source->reader, column);
        *store = documents != NULL ? hb_documents_share(documents) : NULL;
        return HORNBEAM_OK;
    }
    *store = hb_documents_allocate(source->table->n_rows);
    return *store != NULL ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "a text's terms");
}

static hornbeam_status keep_documents(const hb_bin_source *piece, int32_t column,
                                      const hb_binning_job *job, void *store, hornbeam_error *error)
{
    (void)job;
    const hb_documents *documents = hb_reader_documents(piece->reader, column);
    for (int64_t row = 0; documents != store && row < piece->table->n_rows; row++) {
        const hb_document document =
            documents != NULL ? hb_documents_get(documents, row) : (hb_document){.scale = NAN};
        if (!hb_documents_put(store, piece->first_table_row + row, document))
            return HB_OUT_OF_MEMORY(error, "a text's terms");
    }
    return HORNBEAM_OK;
}

static void free_documents(void *store)
{
    hb_documents_free(store);
}

static hb_document document_at(const text_column *text, int64_t row)
{
    return hb_documents_get(text->documents, hb_row_set_table_row(text->rows, row));
}

static void read_terms(const void *data, int64_t row, hb_linear_row *inputs)
{
    const text_column *text = data;
    const hb_document document = document_at(text, row);
    inputs->count = document.n_terms;
    inputs->positions = document.terms;
    for (int32_t index = 0; index < document.n_terms; index++)
        inputs->values[index] =
            (float)text->vocabulary->rarities[document.terms[index]] * document.scale;
}

static void fold_in_rarities(const void *data, double *numbers)
{
    const text_column *text = data;
    for (int32_t term = 0; term < text->vocabulary->count; term++)
        numbers[term] *= text->vocabulary->rarities[term];
}

static double score_text(const void *data, int64_t row, const double *numbers)
{
    return hb_document_score(document_at(data, row), numbers);
}

static hornbeam_status derive_text_scores(hb_encoding *encoding, int32_t column, const void *store,
                                          hornbeam_error *error)
{
    const hornbeam_dataset *base = encoding->base;
    const text_column text = {store, hb_schema_column(base->schema, column)->vocabulary,
                              &base->rows};
    const hb_design design = {
        .feature = {.kind = HB_FEATURE_TEXT_SCORE,
                    .columns = &column,
                    .n_columns = 1,
                    .n_numbers = text.vocabulary->count},
        .n_inputs = text.vocabulary->count,
        .data = &text,
        .read = read_terms,
        .restate = fold_in_rarities,
        .score = score_text,
    };
    return hb_emit_linear_scores(encoding, &design, error);
}

static void write_documents(const hornbeam_dataset *dataset, const void *store, hb_writer *writer)
{
    for (int64_t row = 0; row < dataset->n_table_rows; row++) {
        const hb_document document = hb_documents_get(store, row);
        hb_put_count(writer, isnan(document.scale) ? 0 : document.n_terms + 1);
        for (int32_t index = 0; index < document.n_terms; index++)
            hb_put_count(writer,
                         document.terms[index] - (index > 0 ? document.terms[index - 1] + 1 : 0));
    }
}

static int32_t read_document(void *cursor, int32_t n_known, uint16_t *terms)
{
    const int32_t n_terms = (int32_t)hb_take_count(cursor, n_known + 1) - 1;
    for (int64_t index = 0, next = 0; index < n_terms; next = terms[index++] + 1) {
        const int64_t term = next + hb_take_index(cursor);
        if (!hb_expect(cursor, term < n_known) || ((hb_cursor *)cursor)->broken)
            return -1;
        terms[index] = (uint16_t)term;
    }
    return n_terms;
}

static hornbeam_status read_documents(hb_cursor *cursor, const hornbeam_dataset *dataset,
                                      int32_t column, void **store, hornbeam_error *error)
{
    if (!hb_expect(cursor, dataset->n_table_rows <= cursor->left))
        return HORNBEAM_OK;
    hb_documents *documents = NULL;
    const hornbeam_status status =
        hb_documents_restore(hb_schema_column(dataset->schema, column)->vocabulary,
                             dataset->n_table_rows, read_document, cursor, &documents, error);
    *store = documents;
    return status;
}

const hb_encoder hb_text_encoder = {
    open_documents, keep_documents,  free_documents, derive_text_scores,
    true,           write_documents, read_documents, HORNBEAM_COLUMN_TEXT};
