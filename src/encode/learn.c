#include "encode/learn.h"

#include "base/memory.h"

typedef struct lesson {
    const hb_learner *learner;
    int32_t column;
    void *state;
} lesson;

typedef struct lessons {
    const hb_schema_request *request;
    lesson *list; /* by rising column */
    int64_t count;
    int64_t capacity;
} lessons;

static const hb_learner *learner_for(const hb_column *column)
{
    if (column->kind == HORNBEAM_COLUMN_TEXT && column->vocabulary == NULL)
        return &hb_term_learner;
    return column->kind == HORNBEAM_COLUMN_EMBEDDING ? &hb_component_learner : NULL;
}

static hornbeam_status plan(lessons *all, const hb_schema *schema, hornbeam_error *error)
{
    for (int32_t column = 0; column < schema->n_columns; column++) {
        const hornbeam_column_kind kind = hb_schema_column(schema, column)->kind;
        if (all->request->reducer.combine != NULL &&
            (kind == HORNBEAM_COLUMN_TEXT || kind == HORNBEAM_COLUMN_EMBEDDING))
            return HB_FAIL(error, HORNBEAM_UNSUPPORTED,
                           "%s is one of the %s, whose scores need all rows in one process",
                           hb_column_label(&schema->names, column).text,
                           hb_declaring_parameter(kind));
        const hb_learner *learner = learner_for(hb_schema_column(schema, column));
        if (learner == NULL)
            continue;
        void *state = hb_reserve(&all->list, &all->capacity, all->count + 1, sizeof *all->list)
                          ? learner->create(hb_schema_column(schema, column))
                          : NULL;
        if (state == NULL)
            return HB_OUT_OF_MEMORY(error, "a schema");
        all->list[all->count++] = (lesson){learner, column, state};
    }
    return HORNBEAM_OK;
}

static hornbeam_status measure_piece(void *context, const hornbeam_table *piece, int64_t first_row,
                                     hornbeam_error *error)
{
    (void)first_row;
    (void)error;
    const lessons *all = context;
    for (const lesson *next = all->list; next < all->list + all->count; next++) {
        const hb_view view = hb_table_view(piece, next->column);
        next->learner->measure(next->state, piece, &view);
    }
    return HORNBEAM_OK;
}

static hornbeam_status sample_piece(void *context, const hornbeam_table *piece, int64_t first_row,
                                    hornbeam_error *error)
{
    (void)first_row;
    const lessons *all = context;
    for (const lesson *next = all->list; next < all->list + all->count; next++) {
        const hb_view view = hb_table_view(piece, next->column);
        HB_TRY(next->learner->sample(next->state, piece, &view, all->request->cancel, error));
    }
    return HORNBEAM_OK;
}

static hornbeam_status add_calendar_parts(unsigned parts, int32_t column, hb_schema *schema,
                                          hornbeam_error *error)
{
    for (int part = 0; parts >> part != 0; part++)
        if (parts >> part & 1)
            HB_TRY(hb_schema_add_feature_of(schema, HB_FEATURE_CALENDAR, column, &(double){part}, 1,
                                            error));
    return HORNBEAM_OK;
}

static hornbeam_status learn(lessons *all, hb_pieces *pieces, const hb_census *censuses,
                             hb_schema *schema, hornbeam_error *error)
{
    HB_TRY(plan(all, schema, error));
    if (all->count > 0) {
        HB_TRY(hb_pieces_visit(pieces, measure_piece, all, error));
        HB_TRY(hb_pieces_visit(pieces, sample_piece, all, error));
    }
    for (int32_t column = 0, n_done = 0; column < schema->n_columns; column++) {
        if (censuses != NULL)
            HB_TRY(add_calendar_parts(censuses[column].parts, column, schema, error));
        if (n_done == all->count || all->list[n_done].column != column)
            continue;
        const lesson *next = &all->list[n_done++];
        HB_TRY(next->learner->add_features(next->state, column, all->request, schema, error));
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_add_derived_features(hb_pieces *pieces, const hb_schema_request *request,
                                        const hb_census *censuses, hb_schema *schema,
                                        hornbeam_error *error)
{
    lessons all = {.request = request};
    const hornbeam_status status = learn(&all, pieces, censuses, schema, error);
    for (int64_t index = 0; index < all.count; index++)
        all.list[index].learner->free(all.list[index].state);
    hb_free(all.list);
    return status;
}
