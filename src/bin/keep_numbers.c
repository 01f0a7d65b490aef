#include "bin/keep_numbers.h"

#include "base/memory.h"
#include "base/radix.h"
#include "bin/cut_points.h"

enum { ROWS_AT_ONCE = 512, SPARSE_ROWS_AT_ONCE = 65536 };
static const char PURPOSE[] = "the values that linear_leaves needs";

typedef struct keeper {
    const hb_bin_source *source;
    const hb_binning *binning;
    const hb_binning_job *job;
    hb_numbers *numbers;
    const hb_bin_source *piece;
    int64_t first_row; /* of the sparse rows that are being visited */
} keeper;

bool hb_is_kept(const hb_schema *schema, const hb_binning *binning, int64_t column)
{
    return binning->cuts[column].can_split &&
           hb_column_is_ordered(hb_schema_column(schema, column));
}

static bool is_kept(const keeper *work, int64_t column)
{
    return hb_is_kept(work->source->schema, work->binning, column);
}

hornbeam_status hb_numbers_init(hb_numbers *numbers, int64_t n_columns, hornbeam_error *error)
{
    *numbers = (hb_numbers){.columns = hb_allocate(n_columns, sizeof *numbers->columns),
                            .n_columns = n_columns};
    return numbers->columns != NULL ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, PURPOSE);
}

hornbeam_status hb_numbers_allocate(hb_numbers *numbers, bool is_sparse, hornbeam_error *error)
{
    numbers->values = hb_allocate(numbers->n_values, sizeof *numbers->values);
    numbers->rows = is_sparse ? hb_allocate(numbers->n_values, sizeof *numbers->rows) : NULL;
    if (numbers->values == NULL || (is_sparse && numbers->rows == NULL))
        return HB_OUT_OF_MEMORY(error, PURPOSE);
    return HORNBEAM_OK;
}

static hornbeam_status copy_strip(void *context, hb_task task)
{
    const keeper *work = context;
    const int64_t first = task.index * ROWS_AT_ONCE;
    const hb_rows rows = hb_bin_source_rows(work->piece, first, ROWS_AT_ONCE);
    double *values = work->numbers->values + work->piece->first_row + first;
    for (int64_t column = 0; column < work->numbers->n_columns; column++)
        if (is_kept(work, column))
            HB_TRY(hb_reader_read(work->piece->reader, column, rows,
                                  values + work->numbers->columns[column].first, task.error));
    return HORNBEAM_OK;
}

/* Until there is room for the values, it only counts them. */
static bool add_entry(void *context, int64_t position, int64_t column, double value)
{
    const keeper *work = context;
    const hb_numbers *numbers = work->numbers;
    if (!is_kept(work, column))
        return true;
    const int64_t place = numbers->columns[column].first + numbers->columns[column].count++;
    /* Batches that have changed since they were counted are refused only at their end. */
    if (place < numbers->n_values) {
        numbers->values[place] = value;
        numbers->rows[place] = (int32_t)(work->first_row + position);
    }
    return true;
}

/* Runs on one thread, so the strips come in order. */
static hornbeam_status visit_strip(void *context, hb_task task)
{
    keeper *work = context;
    const int64_t first = task.index * SPARSE_ROWS_AT_ONCE;
    work->first_row = work->piece->first_row + first;
    return hb_bin_source_visit(work->piece,
                               hb_bin_source_rows(work->piece, first, SPARSE_ROWS_AT_ONCE), 0,
                               work->numbers->n_columns, add_entry, work, task.error);
}

static hornbeam_status read_piece(void *context, const hb_bin_source *piece, hornbeam_error *error)
{
    keeper *work = context;
    const hb_binning_job *job = work->job;
    work->piece = piece;
    if (piece->table->is_sparse)
        return hb_parallel_for(1, job->cancel, hb_divide_up(piece->n_rows, SPARSE_ROWS_AT_ONCE),
                               visit_strip, work, error);
    return hb_parallel_for(job->n_threads, job->cancel, hb_divide_up(piece->n_rows, ROWS_AT_ONCE),
                           copy_strip, work, error);
}

static hornbeam_status copy_values(keeper *work, hornbeam_error *error)
{
    hb_numbers *numbers = work->numbers;
    const bool is_sparse = work->source->table->is_sparse;
    if (is_sparse)
        HB_TRY(hb_bin_source_each(work->source, read_piece, work, error));
    for (int64_t column = 0; column < numbers->n_columns; column++) {
        hb_number_column *kept = &numbers->columns[column];
        kept->first = numbers->n_values;
        if (!is_sparse && is_kept(work, column))
            kept->count = work->source->n_rows;
        numbers->n_values += kept->count;
    }
    HB_TRY(hb_numbers_allocate(numbers, is_sparse, error));
    for (int64_t column = 0; is_sparse && column < numbers->n_columns; column++)
        numbers->columns[column].count = 0;
    return hb_bin_source_each(work->source, read_piece, work, error);
}

typedef struct measurer {
    const hb_schema *schema;
    const hb_binning *binning;
    int64_t n_rows;
    hb_numbers *numbers;
} measurer;

static hornbeam_status measure_column(void *context, hb_task task)
{
    const measurer *work = context;
    hb_number_column *kept = &work->numbers->columns[task.index];
    const bool has_absent =
        hb_is_kept(work->schema, work->binning, task.index) && kept->count < work->n_rows;
    kept->absent = has_absent ? hb_feature_of_absent(work->schema, task.index) : NAN;
    double lowest = fmin(INFINITY, kept->absent);
    double highest = fmax(-INFINITY, kept->absent);
    const double *values = work->numbers->values + kept->first;
    for (int64_t place = 0; place < kept->count; place++) {
        lowest = values[place] < lowest ? values[place] : lowest;
        highest = values[place] > highest ? values[place] : highest;
    }
    kept->lowest = lowest;
    kept->highest = highest;
    return HORNBEAM_OK;
}

static hornbeam_status share_extents(hb_numbers *numbers, hb_reducer reducer, hornbeam_error *error)
{
    const uint64_t sign = UINT64_C(1) << 63;
    int64_t *keys = hb_allocate(2 * numbers->n_columns, sizeof *keys);
    if (keys == NULL)
        return HB_OUT_OF_MEMORY(error, PURPOSE);
    for (int64_t column = 0; column < numbers->n_columns; column++) {
        keys[2 * column] = (int64_t)(hb_key_from_number(-numbers->columns[column].lowest) ^ sign);
        keys[2 * column + 1] =
            (int64_t)(hb_key_from_number(numbers->columns[column].highest) ^ sign);
    }
    const hornbeam_status status =
        hb_reduce(reducer, HB_REDUCE_MAXIMUM, keys, 2 * numbers->n_columns, error);
    for (int64_t column = 0; column < numbers->n_columns; column++) {
        numbers->columns[column].lowest = -hb_number_from_key((uint64_t)keys[2 * column] ^ sign);
        numbers->columns[column].highest =
            hb_number_from_key((uint64_t)keys[2 * column + 1] ^ sign);
    }
    hb_free(keys);
    return status;
}

hornbeam_status hb_numbers_measure(hb_numbers *numbers, const hb_schema *schema,
                                   const hb_binning *binning, int64_t n_rows,
                                   const hb_binning_job *job, hornbeam_error *error)
{
    measurer work = {schema, binning, n_rows, numbers};
    HB_TRY(hb_parallel_for(job->n_threads, job->cancel, numbers->n_columns, measure_column, &work,
                           error));
    return share_extents(numbers, job->reducer, error);
}

hornbeam_status hb_keep_numbers(const hb_bin_source *source, const hb_binning *binning,
                                const hb_binning_job *job, hb_numbers *numbers,
                                hornbeam_error *error)
{
    HB_TRY(hb_numbers_init(numbers, source->schema->n_columns, error));
    keeper work = {.source = source, .binning = binning, .job = job, .numbers = numbers};
    HB_TRY(copy_values(&work, error));
    return hb_numbers_measure(numbers, source->schema, binning, source->n_rows, job, error);
}

void hb_numbers_release(hb_numbers *numbers)
{
    hb_free(numbers->columns);
    hb_free(numbers->values);
    hb_free(numbers->rows);
}
