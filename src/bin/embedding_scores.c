/* The encoder of embeddings: linear scores of their standardised elements. */
#include "base/memory.h"
#include "bin/linear.h"
#include "encode/projection.h"

enum { ROWS_AT_ONCE = 1024 };

typedef struct embedding {
    int64_t n_rows;
    int64_t width;
    float *vectors; /* [row][element]; a missing one starts with NaN */
    double *means;  /* by element */
    double *scales; /* which give each element that varies an equal share of a unit variance */
} embedding;

typedef struct copying {
    const hb_bin_source *source;
    hb_view view;
    embedding *copy;
} copying;

static float *vector_at(const embedding *all, int64_t row)
{
    return all->vectors + row * all->width;
}

static hornbeam_status copy_some_rows(void *context, hb_task task)
{
    const copying *job = context;
    const hb_rows rows = hb_bin_source_rows(job->source, task.index * ROWS_AT_ONCE, ROWS_AT_ONCE);
    for (int64_t index = 0; index < rows.count; index++) {
        float *vector =
            vector_at(job->copy, job->source->first_row + task.index * ROWS_AT_ONCE + index);
        if (!hb_read_vector(&job->view, hb_row_at(rows, index), vector))
            vector[0] = NAN;
    }
    return HORNBEAM_OK;
}

/* Welford's running mean and sum of squares, which leave a constant element at exactly zero. */
static void standardise(embedding *all)
{
    double n_present = 0, n_varying = 0;
    for (int64_t row = 0; row < all->n_rows; row++) {
        const float *vector = vector_at(all, row);
        if (isnan(vector[0]))
            continue;
        const double share = 1 / ++n_present;
        for (int64_t element = 0; element < all->width; element++) {
            const double gap = vector[element] - all->means[element];
            all->means[element] += gap * share;
            all->scales[element] += gap * (vector[element] - all->means[element]);
        }
    }
    for (int64_t element = 0; element < all->width; element++)
        n_varying += all->scales[element] > 0;
    for (int64_t element = 0; element < all->width; element++)
        if (all->scales[element] > 0)
            all->scales[element] = sqrt(n_present / (n_varying * all->scales[element]));
}

static hornbeam_status allocate_vectors(int64_t n_rows, int64_t width, void **store,
                                        hornbeam_error *error)
{
    embedding *copy = *store = hb_allocate(1, sizeof *copy);
    if (copy == NULL)
        return HB_OUT_OF_MEMORY(error, "an embedding");
    *copy = (embedding){n_rows, width, hb_allocate(n_rows * width, sizeof(float)),
                        hb_allocate(width, sizeof(double)), hb_allocate(width, sizeof(double))};
    if (copy->vectors == NULL || copy->means == NULL || copy->scales == NULL)
        return HB_OUT_OF_MEMORY(error, "an embedding");
    return HORNBEAM_OK;
}

static hornbeam_status open_vectors(const hb_bin_source *source, int32_t column, void **store,
                                    hornbeam_error *error)
{
    const int64_t width = hb_schema_column(source->schema, column)->width;
    return width > 0 ? allocate_vectors(source->n_rows, width, store, error) : HORNBEAM_OK;
}

static hornbeam_status keep_vectors(const hb_bin_source *piece, int32_t column,
                                    const hb_binning_job *job, void *store, hornbeam_error *error)
{
    embedding *copy = store;
    copying work = {piece, hb_table_view(piece->table, column), copy};
    HB_TRY(hb_parallel_for(job->n_threads, job->cancel, hb_divide_up(piece->n_rows, ROWS_AT_ONCE),
                           copy_some_rows, &work, error));
    if (piece->n_rows > 0 && piece->first_row + piece->n_rows == copy->n_rows)
        standardise(copy);
    return HORNBEAM_OK;
}

static void free_vectors(void *store)
{
    embedding *all = store;
    hb_free(all->vectors);
    hb_free(all->means);
    hb_free(all->scales);
    hb_free(all);
}

static void read_elements(const void *data, int64_t row, hb_linear_row *inputs)
{
    const embedding *all = data;
    const float *vector = vector_at(all, row);
    inputs->count = isnan(vector[0]) ? 0 : all->width;
    for (int64_t element = 0; element < inputs->count; element++)
        inputs->values[element] =
            (float)((vector[element] - all->means[element]) * all->scales[element]);
}

static void undo_standardising(const void *data, double *numbers)
{
    const embedding *all = data;
    numbers[all->width] = 0;
    for (int64_t element = 0; element < all->width; element++) {
        numbers[element] *= all->scales[element];
        numbers[all->width] -= numbers[element] * all->means[element];
    }
}

static double score_vector(const void *data, int64_t row, const double *numbers)
{
    const embedding *all = data;
    return hb_project(vector_at(all, row), numbers, all->width);
}

static hornbeam_status derive_embedding_scores(hb_encoding *encoding, int32_t column,
                                               const void *store, hornbeam_error *error)
{
    const embedding *all = store;
    const hb_design design = {
        .feature = {.kind = HB_FEATURE_PROJECTION,
                    .columns = &column,
                    .n_columns = 1,
                    .n_numbers = all->width + 1},
        .n_inputs = all->width,
        .data = all,
        .read = read_elements,
        .restate = undo_standardising,
        .score = score_vector,
    };
    return hb_emit_linear_scores(encoding, &design, error);
}

static void write_vectors(const hornbeam_dataset *dataset, const void *store, hb_writer *writer)
{
    const embedding *all = store;
    for (int64_t row = 0; row < dataset->rows.n_rows; row++) {
        const float *vector = vector_at(all, row);
        for (int64_t element = 0; element < all->width; element++) {
            char bytes[sizeof(float)];
            hb_store_32(bytes, hb_float_bits(isnan(vector[0]) ? NAN : vector[element]));
            hb_put_bytes(writer, bytes, sizeof bytes);
        }
    }
}

static hornbeam_status read_vectors(hb_cursor *cursor, const hornbeam_dataset *dataset,
                                    int32_t column, void **store, hornbeam_error *error)
{
    const int64_t n_rows = dataset->rows.n_rows,
                  width = hb_schema_column(dataset->schema, column)->width;
    const hb_text taken = hb_take_bytes(cursor, n_rows * width * (int64_t)sizeof(float));
    if (cursor->broken)
        return HORNBEAM_OK;
    HB_TRY(allocate_vectors(n_rows, width, store, error));
    embedding *all = *store;
    for (int64_t place = 0; place < n_rows * width; place++) {
        all->vectors[place] = hb_float_from_bits(hb_load_32(taken.bytes + place * sizeof(float)));
        hb_expect(cursor,
                  isfinite(all->vectors[place]) || isnan(all->vectors[place - place % width]));
    }
    standardise(all);
    return HORNBEAM_OK;
}

const hb_encoder hb_embedding_encoder = {
    open_vectors, keep_vectors,  free_vectors, derive_embedding_scores,
    true,         write_vectors, read_vectors, HORNBEAM_COLUMN_EMBEDDING};
