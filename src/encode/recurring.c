#include "encode/recurring.h"

#include "base/memory.h"
#include "base/summaries.h"
#include "encode/census.h"
#include "encode/column.h"

typedef struct new_levels {
    int64_t column;
    hb_levels *seen;
    hb_levels *recurring;
} new_levels;

typedef struct search {
    hb_schema *schema;
    new_levels *list;
    int64_t count;
} search;

/* False when memory runs out. */
static bool sight(new_levels *found, hb_cell cell)
{
    const int64_t n_seen = hb_levels_count(found->seen);
    const int64_t code = hb_levels_add(found->seen, cell);
    return code >= 0 && (code == n_seen || hb_levels_add(found->recurring, cell) >= 0);
}

static hornbeam_status search_piece(void *context, const hornbeam_table *piece, int64_t first_row,
                                    hornbeam_error *error)
{
    (void)first_row;
    const search *all = context;
    for (new_levels *found = all->list; found < all->list + all->count; found++) {
        const hb_column *column = hb_schema_column(all->schema, found->column);
        const hb_view view = hb_table_view(piece, found->column);
        if (view.holds != column->levels->kind || hb_column_copies(column, view.in_matrix))
            continue;
        for (int64_t row = 0; row < piece->n_rows; row++) {
            const hb_cell cell = hb_view_cell(&view, row);
            if (cell.kind == view.holds && hb_row_counts(piece, row) &&
                hb_levels_find(column->levels, cell) < 0 && !sight(found, cell))
                return HB_OUT_OF_MEMORY(error, "a category's levels");
        }
    }
    return HORNBEAM_OK;
}

static void write_sightings(const void *summary, hb_writer *writer)
{
    const search *all = summary;
    for (const new_levels *found = all->list; found < all->list + all->count; found++) {
        hb_levels_write(found->seen, writer);
        hb_levels_write(found->recurring, writer);
    }
}

/* A level that recurs in another process is in both of its lists, and so is sighted twice. */
static hornbeam_status merge_sightings(void *summary, int64_t rank, hb_cursor *cursor,
                                       hornbeam_error *error)
{
    (void)rank;
    const search *all = summary;
    for (int64_t list = 0; list < 2 * all->count; list++) {
        new_levels *found = &all->list[list / 2];
        const hb_cell_kind kind = hb_schema_column(all->schema, found->column)->levels->kind;
        for (int64_t n_left = hb_take_length(cursor, 1); n_left > 0; n_left--) {
            const hb_cell cell = hb_take_level(cursor, kind);
            if (cell.kind == kind && !sight(found, cell))
                return HB_OUT_OF_MEMORY(error, "a category's levels");
        }
    }
    return HORNBEAM_OK;
}

/* False when memory runs out. */
static bool append_levels(hb_levels *recurring, hb_levels *levels)
{
    hb_free(levels->direct);
    levels->direct = NULL;
    levels->n_direct = 0;
    bool fits = hb_levels_sort(recurring);
    for (int64_t code = 0; fits && code < hb_levels_count(recurring); code++)
        fits = hb_text_set_add(&levels->keys, hb_texts_get(&recurring->keys.texts, code)) >= 0;
    return fits && hb_levels_index(levels);
}

static hornbeam_status search_columns(search *all, hb_pieces *pieces, hb_reducer reducer,
                                      const bool *is_frozen, hornbeam_error *error)
{
    for (int64_t column = 0; column < all->schema->n_columns; column++) {
        const hb_levels *levels = hb_schema_column(all->schema, column)->levels;
        if (levels == NULL || hb_levels_count(levels) == 0 || is_frozen[column])
            continue;
        const new_levels found = {column, hb_levels_create(), hb_levels_create()};
        all->list[all->count++] = found;
        if (found.seen == NULL || found.recurring == NULL)
            return HB_OUT_OF_MEMORY(error, "a category's levels");
    }
    if (all->count == 0)
        return HORNBEAM_OK;
    HB_TRY(hb_pieces_visit(pieces, search_piece, all, error));
    HB_TRY(hb_merge_summaries(reducer, write_sightings, merge_sightings, all, error));
    for (const new_levels *found = all->list; found < all->list + all->count; found++)
        if (!append_levels(found->recurring, hb_schema_column(all->schema, found->column)->levels))
            return HB_OUT_OF_MEMORY(error, "a category's levels");
    return HORNBEAM_OK;
}

hornbeam_status hb_add_recurring_levels(hb_pieces *pieces, hb_reducer reducer,
                                        const bool *is_frozen, hb_schema *schema,
                                        hornbeam_error *error)
{
    search all = {schema, hb_allocate(schema->n_columns, sizeof *all.list), 0};
    if (all.list == NULL)
        return HB_OUT_OF_MEMORY(error, "a category's levels");
    const hornbeam_status status = search_columns(&all, pieces, reducer, is_frozen, error);
    for (int64_t index = 0; index < all.count; index++) {
        hb_levels_free(all.list[index].seen);
        hb_levels_free(all.list[index].recurring);
    }
    hb_free(all.list);
    return status;
}
