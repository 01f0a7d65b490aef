#include "score/scorer.h"

#include "backend/tuning.h"
#include "base/memory.h"
#include "encode/column.h"
#include "encode/reader.h"
#include "score/compile.h"

#include <stdatomic.h>

struct hb_scorer {
    const hb_model *model;
    hb_compiled *_Atomic compiled;
};

hornbeam_status hb_scorer_create(const hb_model *model, hb_scorer **scorer, hornbeam_error *error)
{
    *scorer = hb_allocate(1, sizeof **scorer);
    if (*scorer == NULL)
        return HB_OUT_OF_MEMORY(error, "the scorer");
    (*scorer)->model = model;
    atomic_init(&(*scorer)->compiled, NULL);
    return HORNBEAM_OK;
}

static void free_compiled(hb_compiled *compiled)
{
    if (compiled == NULL)
        return;
    for (hb_plan_copy *copy = atomic_load(&compiled->copies), *next; copy != NULL; copy = next) {
        next = copy->next;
        copy->free(copy);
    }
    hb_plan_release(&compiled->plan);
    hb_free(compiled->sources);
    hb_free(compiled->first_slots);
    hb_free(compiled);
}

void hb_scorer_free(hb_scorer *scorer)
{
    if (scorer != NULL)
        free_compiled(atomic_load(&scorer->compiled));
    hb_free(scorer);
}

static void trace_slot(hb_compiled *compiled, int32_t slot)
{
    const hb_schema *schema = compiled->schema;
    const int32_t number = compiled->plan.slots.features[slot];
    const hb_feature feature = hb_schema_feature(schema, number);
    const int32_t column = feature.columns[0];
    compiled->sources[slot] = (hb_slot_source){.column = -1, .next_slot = -1};
    if (feature.n_columns > 1 || !hb_column_copies(hb_schema_column(schema, column), true))
        return;
    compiled->sources[slot] = (hb_slot_source){column, hb_first_slot(compiled, column),
                                               hb_feature_copied_column(schema, number) >= 0,
                                               hb_feature_of_absent(schema, number)};
    compiled->first_slots[column] = slot + 1;
}

static hornbeam_status compile(const hb_model *model, hb_compiled *compiled, hornbeam_error *error)
{
    HB_TRY(hb_plan_build(&model->forest, &compiled->plan, error));
    const hb_slots *slots = &compiled->plan.slots;
    compiled->schema = model->schema;
    compiled->n_columns = model->schema->n_columns;
    atomic_init(&compiled->lone_row_choice, -1);
    compiled->sources = hb_allocate(slots->count, sizeof *compiled->sources);
    compiled->first_slots = hb_allocate(compiled->n_columns, sizeof *compiled->first_slots);
    if (compiled->sources == NULL || compiled->first_slots == NULL)
        return HB_OUT_OF_MEMORY(error, "the scoring plan");
    for (int32_t slot = 0; slot < slots->count; slot++)
        trace_slot(compiled, slot);
    return HORNBEAM_OK;
}

static void read_tuning_once(void)
{
    if (hb_tuning_revision() > 0)
        return;
    hb_tuning tuning;
    (void)hb_tuning_read(hb_scoring_kernel, &tuning);
    hb_tuning_adopt(&tuning);
}

/* Threads that arrive together each compile, and the first to finish wins. A lock would spare the
 * others that work, but a process forked while it was held would wait for ever. */
hornbeam_status hb_scorer_compile(hb_scorer *scorer, hb_compiled **compiled, hornbeam_error *error)
{
    *compiled = atomic_load_explicit(&scorer->compiled, memory_order_acquire);
    if (*compiled != NULL)
        return HORNBEAM_OK;
    HB_TRY(hb_isa_check(error));
    read_tuning_once();
    hb_compiled *mine = hb_allocate(1, sizeof *mine);
    if (mine == NULL)
        return HB_OUT_OF_MEMORY(error, "the scoring plan");
    const hornbeam_status status = compile(scorer->model, mine, error);
    if (status == HORNBEAM_OK && atomic_compare_exchange_strong(&scorer->compiled, compiled, mine))
        *compiled = mine;
    else
        free_compiled(mine);
    return status;
}
