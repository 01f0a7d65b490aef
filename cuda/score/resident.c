#include "cuda/score/resident.h"

#include "cuda/score/crowns.h"
#include "cuda/score/workspace.h"
#include "encode/column.h"
#include "encode/feature.h"

#include <assert.h>
#include <stdatomic.h>

enum { MOST_ARRAYS = 24 };

typedef struct copy {
    hb_plan_copy base;
    hb_resident resident;
    void *arrays[MOST_ARRAYS];
    int n_arrays;
} copy;

/* Keeps its first failure, and skips what follows. */
typedef struct upload {
    copy *into;
    hb_gpu_stream stream;
    hornbeam_status status;
    hornbeam_error *error;
} upload;

/* The host's array may be freed as soon as this returns. */
static void *send(upload *job, const void *array, int64_t count, size_t size)
{
    if (array == NULL || job->status != HORNBEAM_OK)
        return NULL;
    assert(job->into->n_arrays < MOST_ARRAYS);
    void **memory = &job->into->arrays[job->into->n_arrays++];
    job->status = hb_gpu_allocate(job->stream.device, count, size, "the model", memory, job->error);
    if (job->status == HORNBEAM_OK)
        hb_gpu_upload(&job->stream, *memory, array, count * (int64_t)size);
    return *memory;
}

#define SEND(job, array, count) send((job), (array), (count), sizeof *(array))

static bool require_memory(upload *job, bool has_memory)
{
    if (!has_memory && job->status == HORNBEAM_OK)
        job->status = HB_OUT_OF_MEMORY(job->error, "copying the model to a GPU");
    return has_memory;
}

static hb_linear_term *send_linear_terms(upload *job, const hb_plan *plan)
{
    const int64_t count = plan->forest->n_linear_terms;
    hb_linear_term *terms = hb_allocate(count, sizeof *terms);
    if (!require_memory(job, terms != NULL))
        return NULL;
    for (int64_t k = 0; k < count; k++) {
        terms[k] = plan->forest->linear_terms[k];
        terms[k].feature = plan->slots.of_feature[terms[k].feature];
    }
    hb_linear_term *sent = SEND(job, terms, count);
    hb_free(terms);
    return sent;
}

static hb_forest send_forest(upload *job, const hb_plan *plan)
{
    const hb_forest *forest = plan->forest;
    hb_forest sent = *forest;
    sent.nodes = NULL;
    sent.base_scores = SEND(job, forest->base_scores, forest->n_outputs);
    sent.trees = SEND(job, forest->trees, forest->n_trees);
    sent.values =
        plan->leaves.kind == HB_SUM_DOUBLE ? SEND(job, forest->values, forest->n_values) : NULL;
    sent.members = SEND(job, forest->members, forest->n_members);
    sent.linear_leaves = SEND(job, forest->linear_leaves, forest->n_linear_leaves);
    sent.linear_terms = send_linear_terms(job, plan);
    return sent;
}

static hb_crowns send_crowns(upload *job, const hb_plan *plan)
{
    hb_crowns sent = {0};
    if (plan->slots.count > HB_MAX_TILE_SLOTS)
        return sent;
    hb_crowns crowns;
    if (require_memory(job, hb_crowns_build(plan, &crowns))) {
        sent = crowns;
        sent.bundles = SEND(job, crowns.bundles, crowns.n_bundles);
        sent.words = SEND(job, crowns.words, crowns.n_words);
        sent.exits = SEND(job, crowns.exits, crowns.n_words / 2);
        sent.thresholds = SEND(job, crowns.thresholds, crowns.first_threshold[crowns.n_slots]);
        sent.first_threshold = SEND(job, crowns.first_threshold, crowns.n_slots + 1);
    }
    hb_crowns_release(&crowns);
    return sent;
}

/* False if the feature is more than a column's number, adjusted or not. */
static bool describe_reading(const hb_schema *schema, int64_t number, hb_reading *reading)
{
    const hb_feature feature = hb_schema_feature(schema, number);
    const hb_column *column = hb_schema_column(schema, feature.columns[0]);
    reading->column = feature.columns[0];
    reading->rounds_integers = (column->flags & HORNBEAM_FLAG_INTEGERS_AS_FLOAT32) != 0;
    reading->is_adjusted = feature.kind == HB_FEATURE_ADJUSTED;
    if (reading->is_adjusted) {
        reading->to_float32 = feature.numbers[HB_ADJUSTED_TO_FLOAT32] != 0;
        reading->truncates = feature.numbers[HB_ADJUSTED_TRUNCATES] != 0;
        reading->missing_low = feature.numbers[HB_ADJUSTED_MISSING_LOW];
        reading->missing_high = feature.numbers[HB_ADJUSTED_MISSING_HIGH];
    }
    return (feature.kind == HB_FEATURE_VALUE || reading->is_adjusted) &&
           hb_column_copies(column, true);
}

static const hb_reading *send_readings(upload *job, const hb_compiled *compiled)
{
    const hb_slots *slots = &compiled->plan.slots;
    hb_reading *readings = hb_allocate(slots->count, sizeof *readings);
    bool can_read = require_memory(job, readings != NULL);
    for (int64_t slot = 0; slot < slots->count && can_read; slot++)
        can_read = describe_reading(compiled->schema, slots->features[slot], &readings[slot]);
    const hb_reading *sent = can_read ? SEND(job, readings, slots->count) : NULL;
    hb_free(readings);
    return sent;
}

static void send_model(upload *job, const hb_plan *plan, hb_gpu_model *model)
{
    const hb_forest *forest = plan->forest;
    model->forest = send_forest(job, plan);
    model->leaves.kind = plan->leaves.kind;
    model->leaves.values = SEND(job, plan->leaves.values, forest->n_values);
    model->leaves.steps = SEND(job, plan->leaves.steps, forest->n_outputs);
    model->forks = SEND(job, plan->forks, plan->n_forks);
    model->bitmaps = SEND(job, plan->bitmaps, plan->n_bitmap_words);
    model->roots = SEND(job, plan->roots, forest->n_trees);
    model->leaf_ids = SEND(job, plan->leaf_ids, plan->first_leaf[forest->n_trees]);
    model->first_leaf = SEND(job, plan->first_leaf, forest->n_trees);
    model->crowns = send_crowns(job, plan);
}

static hornbeam_status fill_copy(const hb_compiled *compiled, copy *into, hornbeam_error *error)
{
    hb_gpu_facts facts;
    HB_TRY(hb_gpu_describe(into->base.device, &facts, error));
    into->resident.n_processors = facts.n_processors;
    upload job = {.into = into, .error = error};
    job.status = hb_gpu_open(into->base.device, &job.stream, error);
    send_model(&job, &compiled->plan, &into->resident.model);
    into->resident.readings = send_readings(&job, compiled);
    if (job.status == HORNBEAM_OK)
        job.status = hb_gpu_wait(&job.stream, error);
    hb_gpu_close(&job.stream);
    return job.status;
}

static void free_copy(hb_plan_copy *base)
{
    copy *whole = (copy *)base;
    for (int k = 0; k < whole->n_arrays; k++)
        hb_gpu_free(base->device, whole->arrays[k]);
    hb_workspace_free_spare(base->device);
    hb_free(whole);
}

static const hb_resident *find_among(const hb_plan_copy *copies, int device)
{
    while (copies != NULL && copies->device != device)
        copies = copies->next;
    return copies == NULL ? NULL : &((const copy *)copies)->resident;
}

/* As with compiling, threads that arrive together each upload, and the first to finish wins. */
hornbeam_status hb_resident_find(hb_compiled *compiled, int device, const hb_resident **resident,
                                 hornbeam_error *error)
{
    hb_plan_copy *newest = atomic_load(&compiled->copies);
    *resident = find_among(newest, device);
    if (*resident != NULL)
        return HORNBEAM_OK;
    copy *mine = hb_allocate(1, sizeof *mine);
    if (mine == NULL)
        return HB_OUT_OF_MEMORY(error, "copying the model to a GPU");
    mine->base = (hb_plan_copy){.device = device, .free = free_copy};
    const hornbeam_status status = fill_copy(compiled, mine, error);
    while (status == HORNBEAM_OK && *resident == NULL) {
        mine->base.next = newest;
        if (atomic_compare_exchange_strong(&compiled->copies, &newest, &mine->base)) {
            *resident = &mine->resident;
            return HORNBEAM_OK;
        }
        *resident = find_among(newest, device);
    }
    free_copy(&mine->base);
    return status;
}
