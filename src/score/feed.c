#include "score/feed.h"

#include "cpu/score/walk.h"

/* Where a pass over a sparse table's stored entries puts them. Either array may be NULL. */
typedef struct scatter {
    const hb_feed *feed;
    double *values;
    int8_t *ranks;
    bool erases;
    hornbeam_error *error;
} scatter;

static int8_t *tile_of_row(const hb_columns *columns, int8_t *ranks, int64_t row)
{
    return ranks + row / HB_TILE * HB_TILE * columns->n_columns;
}

static int32_t code_of_value(const hb_set_codes *levels, double value)
{
    const int32_t level = hb_level_of(value);
    if (level < 0)
        return isnan(value) ? 0 : -1;
    if (levels->codes != NULL)
        return level < levels->n_codes ? levels->codes[level] : -1;
    const int32_t position = hb_seek_member(levels->members, levels->n_members, level);
    return levels->members[position] == level ? position + 1 : -1;
}

static void encode_levels(const hb_set_codes *levels, const double *values, int64_t n_rows,
                          int8_t *tile)
{
    uint8_t *codes = (uint8_t *)tile + (int64_t)levels->first_column * HB_TILE;
    uint8_t *masks = codes + HB_TILE;
    memset(masks, 0, (size_t)(levels->n_members / HB_SET_PAGE + 1) * HB_TILE);
    for (int64_t row = 0; row < n_rows; row++) {
        const int32_t code = code_of_value(levels, values[row]);
        const int64_t known = code < 0 ? 0 : code;
        codes[row] = (uint8_t)(known % 16);
        masks[known / HB_SET_PAGE * HB_TILE + row] = (uint8_t)((code >= 0) << (known / 16 % 8));
    }
}

static bool has_levels(const hb_columns *columns, int64_t slot)
{
    return columns->levels[slot].members != NULL;
}

static bool is_swapped(const hb_feed *feed, int64_t slot)
{
    return feed->swap != NULL &&
           hb_swap_changes(feed->swap, feed->compiled->plan.slots.features[slot]);
}

static hornbeam_status read_slot(const hb_feed *feed, int64_t slot, hb_rows rows, double *doubles,
                                 hornbeam_error *error)
{
    const int32_t feature = feed->compiled->plan.slots.features[slot];
    return is_swapped(feed, slot) ? hb_swap_read(feed->swap, feature, rows, doubles, error)
                                  : hb_reader_read(feed->reader, feature, rows, doubles, error);
}

/* Floats and doubles are ranked where they lie. Anything else is first read into `doubles`. */
static hornbeam_status fill_slot(const hb_feed *feed, int64_t slot, hb_rows rows, double *doubles,
                                 int8_t *ranks, hornbeam_error *error)
{
    const hb_columns *columns = &feed->compiled->plan.columns;
    const int32_t feature = feed->compiled->plan.slots.features[slot];
    if (ranks == NULL)
        return read_slot(feed, slot, rows, doubles, error);
    hb_vector view;
    const bool is_in_place = !is_swapped(feed, slot) &&
                             hb_reader_view(feed->reader, feature, &view) &&
                             (view.type == HORNBEAM_FLOAT32 || view.type == HORNBEAM_FLOAT64);
    if (feed->needs_values || !is_in_place || has_levels(columns, slot))
        HB_TRY(read_slot(feed, slot, rows, doubles, error));
    if (is_in_place)
        view.data += rows.first * view.stride;
    else
        view = (hb_vector){(const char *)doubles, HORNBEAM_FLOAT64, sizeof *doubles};
    for (int64_t first = 0; first < rows.count; first += HB_TILE) {
        const int64_t n_rows = hb_min(HB_TILE, rows.count - first);
        const hb_vector part = {view.data + first * view.stride, view.type, view.stride};
        int8_t *tile = tile_of_row(columns, ranks, first);
        for (int64_t page = columns->first_page[slot]; page < columns->first_page[slot + 1]; page++)
            feed->functions->rank(columns, &columns->pages[page], part, n_rows, tile);
        if (has_levels(columns, slot))
            encode_levels(&columns->levels[slot], doubles + first, n_rows, tile);
    }
    return HORNBEAM_OK;
}

/* Whether a slot is filled from a sparse table's stored entries, rather than row by row. */
static bool is_scattered(const hb_feed *feed, int64_t slot)
{
    return feed->table->is_sparse && feed->compiled->sources[slot].column >= 0 &&
           !is_swapped(feed, slot) &&
           (feed->functions->rank == NULL || !has_levels(&feed->compiled->plan.columns, slot));
}

static void rank_cell(const hb_feed *feed, int64_t slot, int64_t row, double value, int8_t *ranks)
{
    const hb_columns *columns = &feed->compiled->plan.columns;
    const hb_vector one = {(const char *)&value, HORNBEAM_FLOAT64, 0};
    int8_t *cell = tile_of_row(columns, ranks, row) + row % HB_TILE;
    for (int64_t page = columns->first_page[slot]; page < columns->first_page[slot + 1]; page++)
        feed->functions->rank(columns, &columns->pages[page], one, 1, cell);
}

static void rank_as_absent(const hb_feed *feed, int64_t slot, int64_t n_rows, int8_t *ranks)
{
    const hb_columns *columns = &feed->compiled->plan.columns;
    rank_cell(feed, slot, 0, feed->compiled->sources[slot].absent, ranks);
    for (int64_t page = columns->first_page[slot]; page < columns->first_page[slot + 1]; page++)
        for (int side = 0; side < 2; side++) {
            const int64_t offset = (int64_t)columns->pages[page].columns[side] * HB_TILE;
            for (int64_t first = 0; offset >= 0 && first < n_rows; first += HB_TILE)
                memset(tile_of_row(columns, ranks, first) + offset, ranks[offset], HB_TILE);
        }
}

static hornbeam_status scatter_entry(const scatter *into, int64_t slot, hb_rows rows, int64_t row,
                                     int64_t entry)
{
    const hb_feed *feed = into->feed;
    const hb_slot_source *source = &feed->compiled->sources[slot];
    const hb_vector *stored = &feed->table->sparse.values;
    const int32_t feature = feed->compiled->plan.slots.features[slot];
    double value = source->absent;
    if (!into->erases && source->copies &&
        (!hb_type_is_integer(stored->type) || hb_reader_copied_column(feed->reader, feature) >= 0))
        value = hb_vector_get(stored, entry);
    else if (!into->erases)
        HB_TRY(hb_reader_read(feed->reader, feature, (hb_rows){row, 1, NULL}, &value, into->error));
    if (into->values != NULL)
        into->values[slot * feed->stride + row - rows.first] = value;
    if (into->ranks != NULL)
        rank_cell(feed, slot, row - rows.first, value, into->ranks);
    return HORNBEAM_OK;
}

static hornbeam_status scatter_rows(const scatter *into, hb_rows rows)
{
    const hb_sparse *sparse = &into->feed->table->sparse;
    const hb_compiled *compiled = into->feed->compiled;
    for (int64_t row = rows.first; row < rows.first + rows.count; row++) {
        const int64_t end = hb_sparse_offset(sparse, row + 1);
        for (int64_t entry = hb_sparse_offset(sparse, row); entry < end; entry++)
            for (int32_t slot = hb_first_slot(compiled, hb_sparse_index(sparse, entry)); slot >= 0;
                 slot = compiled->sources[slot].next_slot)
                if (is_scattered(into->feed, slot))
                    HB_TRY(scatter_entry(into, slot, rows, row, entry));
    }
    return HORNBEAM_OK;
}

static hornbeam_status scatter_columns(const scatter *into, hb_rows rows)
{
    const hb_sparse *sparse = &into->feed->table->sparse;
    const hb_compiled *compiled = into->feed->compiled;
    for (int64_t slot = 0; slot < compiled->plan.slots.count; slot++) {
        if (!is_scattered(into->feed, slot))
            continue;
        const int64_t column = compiled->sources[slot].column;
        const int64_t end = hb_sparse_offset(sparse, column + 1);
        for (int64_t entry = hb_sparse_seek(sparse, column, rows.first);
             entry < end && hb_sparse_index(sparse, entry) < rows.first + rows.count; entry++)
            HB_TRY(scatter_entry(into, slot, rows, hb_sparse_index(sparse, entry), entry));
    }
    return HORNBEAM_OK;
}

static hornbeam_status scatter_entries(const scatter *into, hb_rows rows)
{
    if (!into->feed->table->is_sparse)
        return HORNBEAM_OK;
    return into->feed->table->sparse.by_row ? scatter_rows(into, rows)
                                            : scatter_columns(into, rows);
}

void hb_feed_start(const hb_feed *feed, int64_t n_rows, double *values)
{
    if (!feed->table->is_sparse || !feed->needs_values)
        return;
    for (int64_t slot = 0; slot < feed->compiled->plan.slots.count; slot++)
        for (int64_t row = 0; row < n_rows; row++)
            values[slot * feed->stride + row] = feed->compiled->sources[slot].absent;
}

static hornbeam_status fill_slots(const hb_feed *feed, hb_rows rows, double *values, int8_t *ranks,
                                  hornbeam_error *error)
{
    const int64_t stride = feed->needs_values ? feed->stride : 0;
    for (int64_t slot = 0; slot < feed->compiled->plan.slots.count; slot++) {
        if (!is_scattered(feed, slot))
            HB_TRY(fill_slot(feed, slot, rows, values + slot * stride, ranks, error));
        else if (ranks != NULL)
            rank_as_absent(feed, slot, rows.count, ranks);
    }
    const scatter into = {feed, feed->needs_values ? values : NULL, ranks, false, error};
    return scatter_entries(&into, rows);
}

hornbeam_status hb_feed_fill(const hb_feed *feed, hb_rows rows, double *values, int8_t *ranks,
                             hornbeam_error *error)
{
    hb_reader *focused = NULL;
    hornbeam_status status = hb_reader_focus(feed->reader, rows, &focused, error);
    hb_feed of_block = *feed;
    of_block.reader = focused != NULL ? focused : feed->reader;
    if (status == HORNBEAM_OK)
        status = fill_slots(&of_block, rows, values, ranks, error);
    hb_reader_close(focused);
    return status;
}

void hb_feed_erase(const hb_feed *feed, hb_rows rows, double *values)
{
    if (feed->needs_values)
        (void)scatter_entries(&(scatter){feed, values, NULL, true, NULL}, rows);
}
