#include "bin/stores.h"

#include "base/memory.h"
#include "bin/dataset_file.h"
#include "bin/encoder.h"

static const hb_encoder *const ENCODERS[] = {
    &hb_category_encoder,
    &hb_text_encoder,
    &hb_embedding_encoder,
};

enum { N_ENCODERS = sizeof ENCODERS / sizeof ENCODERS[0] };

typedef struct filling {
    const hb_stores *stores;
    const hb_binning_job *job;
    const hb_bin_source *piece;
} filling;

static hornbeam_status keep_alone(void *context, hb_task task)
{
    const filling *all = context;
    const hb_store *store = &all->stores->list[task.index];
    const hb_binning_job job = hb_binning_job_for_task(all->job);
    if (store->encoder->uses_threads)
        return HORNBEAM_OK;
    return store->encoder->keep(all->piece, store->column, &job, store->data, task.error);
}

static hornbeam_status keep_piece(void *context, const hb_bin_source *piece, hornbeam_error *error)
{
    filling *all = context;
    const hb_stores *stores = all->stores;
    all->piece = piece;
    HB_TRY(hb_parallel_for(all->job->n_threads, all->job->cancel, stores->count, keep_alone, all,
                           error));
    for (const hb_store *store = stores->list; store < stores->list + stores->count; store++)
        if (store->encoder->uses_threads)
            HB_TRY(store->encoder->keep(piece, store->column, all->job, store->data, error));
    return HORNBEAM_OK;
}

static hornbeam_status offer_column(const hb_bin_source *source, int32_t column, hb_stores *stores,
                                    hornbeam_error *error)
{
    for (int encoder = 0; encoder < N_ENCODERS; encoder++) {
        hb_store store = {ENCODERS[encoder], column, NULL};
        const hornbeam_status status = store.encoder->open(source, column, &store.data, error);
        if (store.data != NULL)
            stores->list[stores->count++] = store;
        HB_TRY(status);
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_stores_fill(const hb_bin_source *source, const hb_binning_job *job,
                               hb_stores *stores, hornbeam_error *error)
{
    const hb_schema *schema = source->schema;
    int64_t n_offered = 0;
    for (int32_t column = 0; column < schema->n_columns; column++)
        n_offered += hb_schema_column(schema, column)->kind != HORNBEAM_COLUMN_NUMBER;
    *stores = (hb_stores){hb_allocate(n_offered * N_ENCODERS, sizeof *stores->list), 0};
    if (stores->list == NULL)
        return HB_OUT_OF_MEMORY(error, "the encoders");
    for (int32_t column = 0; column < schema->n_columns; column++)
        if (hb_schema_column(schema, column)->kind != HORNBEAM_COLUMN_NUMBER)
            HB_TRY(offer_column(source, column, stores, error));
    return stores->count == 0
               ? HORNBEAM_OK
               : hb_bin_source_each(source, keep_piece, &(filling){stores, job, NULL}, error);
}

void hb_stores_release(hb_stores *stores)
{
    for (int64_t index = 0; index < stores->count; index++)
        stores->list[index].encoder->free(stores->list[index].data);
    hb_free(stores->list);
}

void hb_write_stores(const hornbeam_dataset *dataset, hb_writer *writer)
{
    const hb_stores *stores = &dataset->stores;
    hb_put_count(writer, stores->count);
    for (const hb_store *store = stores->list; store < stores->list + stores->count; store++) {
        hb_put_count(writer, store->column);
        store->encoder->write(dataset, store->data, writer);
    }
}

hornbeam_status hb_read_stores(hb_cursor *cursor, hornbeam_dataset *dataset, hornbeam_error *error)
{
    const hb_schema *schema = dataset->schema;
    hb_stores *stores = &dataset->stores;
    const int32_t count = hb_take_length(cursor, 1 + dataset->rows.n_rows);
    stores->list = hb_allocate(count, sizeof *stores->list);
    if (stores->list == NULL)
        return HB_OUT_OF_MEMORY(error, "the encoders");
    for (int32_t previous = -1; stores->count < count && !cursor->broken;) {
        hb_store *store = &stores->list[stores->count];
        store->column = (int32_t)hb_take_count(cursor, schema->n_columns - 1);
        for (int encoder = 0; encoder < N_ENCODERS; encoder++)
            if (ENCODERS[encoder]->kind == hb_schema_column(schema, store->column)->kind)
                store->encoder = ENCODERS[encoder];
        if (!hb_expect(cursor, store->encoder != NULL && store->column > previous))
            break;
        previous = store->column;
        const hornbeam_status status =
            store->encoder->read(cursor, dataset, store->column, &store->data, error);
        stores->count += store->data != NULL;
        HB_TRY(status);
    }
    return HORNBEAM_OK;
}

const hb_store *hb_stores_find(const hb_stores *stores, const hb_encoder *encoder, int32_t column)
{
    int64_t first = 0;
    for (int64_t step = INT64_C(1) << 30; step > 0; step /= 2)
        if (first + step <= stores->count && stores->list[first + step - 1].column < column)
            first += step;
    for (; first < stores->count && stores->list[first].column == column; first++)
        if (stores->list[first].encoder == encoder)
            return &stores->list[first];
    return NULL;
}
