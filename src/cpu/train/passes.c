/* A processor stores about one cell a cycle, and can issue few other instructions beside it. So
 * each loop is compiled for each width and stride, and does nothing that it need not. It is scalar
 * on purpose: a vector scatter is slower than its adds. */
#include "cpu/train/passes.h"

#include "base/bytes.h"
#include "base/vectorise.h"

enum { STRIP = 8 };

/* What a loop is compiled for. */
typedef struct shape {
    int n_lanes;
    bool is_by_lane;
    int64_t stride;
} shape;

HB_SHARED void add_by_bin(hb_packed *restrict cells, const uint8_t *restrict bins, hb_packed value,
                          int n_lanes)
{
#pragma GCC unroll 8
    for (size_t lane = 0; lane < (size_t)n_lanes; lane++)
        cells[(size_t)bins[lane] * HB_TILE_LANES + lane] += value;
}

/* Loads are scarce too, so one serves two bins. */
HB_SHARED void add_by_lane(hb_packed *restrict cells, const uint8_t *restrict bins, hb_packed value,
                           int n_lanes)
{
#pragma GCC unroll 4
    for (size_t lane = 0; lane + 1 < (size_t)n_lanes; lane += 2) {
        const size_t pair = hb_load_16(bins + lane);
        (cells + lane * HB_LANE_CELLS)[pair % 256] += value;
        (cells + (lane + 1) * HB_LANE_CELLS)[pair / 256] += value;
    }
    if (n_lanes % 2 == 1)
        (cells + (size_t)(n_lanes - 1) * HB_LANE_CELLS)[bins[n_lanes - 1]] += value;
}

HB_SHARED void add_rows(hb_packed *restrict cells, const uint8_t *restrict bins,
                        const hb_packed *restrict values, int64_t n_rows, shape form)
{
#pragma GCC unroll 8
    for (int64_t row = 0; row < n_rows; row++)
        if (form.is_by_lane)
            add_by_lane(cells, bins + row * form.stride, values[row], form.n_lanes);
        else
            add_by_bin(cells, bins + row * form.stride, values[row], form.n_lanes);
}

HB_SHARED void fetch(const void *memory, int64_t offset)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array. */
    __builtin_prefetch((const void *)((uintptr_t)memory + (uintptr_t)offset), 0, 2);
}

/* The next chunk follows this one. Each tile's pass asks for its own part of those bins. */
HB_SHARED void add_in_place(const hb_passes *passes, int64_t tile, shape form, hb_packed *cells)
{
    const hb_run run = *passes->in_place;
    const int64_t stride = form.stride;
    const hb_packed *values = passes->values;
    const uint8_t *bins = run.bins + tile * HB_TILE_LANES;
    const int64_t ahead = run.n_rows * (stride + tile * HB_TILE_LANES);
    int64_t row = 0;
    for (; row + STRIP <= run.n_rows; row += STRIP) {
        fetch(run.bins, ahead + row * HB_TILE_LANES);
        fetch(run.gradients, (run.n_rows + row) * (int64_t)sizeof *run.gradients);
        add_rows(cells, bins + row * stride, values + row, STRIP, form);
    }
    for (; row < run.n_rows; row++)
        add_rows(cells, bins + row * stride, values + row, 1, form);
}

HB_SHARED void fetch_rows(hb_run run, int64_t stride, int first, int end)
{
#pragma GCC unroll 4
    for (int index = first; index < end; index++) {
        fetch(run.bins, run.rows[index] * stride);
        fetch(run.gradients, run.rows[index] * (int64_t)sizeof *run.gradients);
    }
}

/* Adds strips while it asks for the rows of the first of the next runs. Returns the rows added. */
HB_SHARED int64_t add_while_fetching(hb_passes *passes, const uint8_t *bins, int64_t first,
                                     shape form, hb_packed *cells)
{
    const int per_strip = passes->n_tiles > 2 ? 2 : passes->n_tiles == 2 ? 4 : 8;
    const int64_t stride = passes->stride;
    hb_run run = *passes->next;
    const int64_t n_strips = hb_min((passes->n_rows - first) / STRIP,
                                    (run.n_rows - passes->n_fetched + per_strip - 1) / per_strip);
    run.rows += passes->n_fetched;
    passes->n_fetched += (int)n_strips * per_strip;
    if (passes->n_fetched >= run.n_rows) {
        passes->next++;
        passes->n_next--;
        passes->n_fetched = 0;
    }
    const hb_packed *values = passes->values + first;
    bins += first * HB_TILE_LANES;
    for (const hb_packed *end = values + n_strips * STRIP; values < end; values += STRIP) {
        fetch_rows(run, stride, 0, 2);
        if (per_strip > 2) {
            fetch_rows(run, stride, 2, 4);
            if (per_strip > 4)
                fetch_rows(run, stride, 4, 8);
        }
        run.rows += per_strip;
        add_rows(cells, bins, values, STRIP, form);
        bins += (int64_t)STRIP * HB_TILE_LANES;
    }
    return n_strips * STRIP;
}

HB_SHARED void add_gathered(hb_passes *passes, int tile, shape form, hb_packed *cells)
{
    const uint8_t *bins = (const uint8_t *)passes->gathered->bins[tile];
    const hb_packed *values = passes->values;
    const int64_t n_rows = passes->n_rows;
    int64_t row = 0;
    while (passes->n_next > 0 && row + STRIP <= n_rows)
        row += add_while_fetching(passes, bins, row, form, cells);
    for (; row + STRIP <= n_rows; row += STRIP)
        add_rows(cells, bins + row * HB_TILE_LANES, values + row, STRIP, form);
    for (; row < n_rows; row++)
        add_rows(cells, bins + row * HB_TILE_LANES, values + row, 1, form);
}

HB_SHARED void add_pass(hb_passes *passes, int tile, int n_lanes, hb_packed *cells)
{
    if (!passes->is_by_lane)
        add_gathered(passes, tile, (shape){n_lanes, false, HB_TILE_LANES}, cells);
    else if (passes->gathered != NULL)
        add_gathered(passes, tile, (shape){n_lanes, true, HB_TILE_LANES}, cells);
    else if (passes->stride == 8)
        add_in_place(passes, tile, (shape){n_lanes, true, 8}, cells);
    else if (passes->stride == 16)
        add_in_place(passes, tile, (shape){n_lanes, true, 16}, cells);
    else
        add_in_place(passes, tile, (shape){n_lanes, true, 32}, cells);
}

#define PASS(width)                                                                                \
    static void pass_##width(hb_passes *passes, int tile, hb_packed *cells)                        \
    {                                                                                              \
        add_pass(passes, tile, width, cells);                                                      \
    }
PASS(1)
PASS(2)
PASS(3)
PASS(4)
PASS(5)
PASS(6)
PASS(7)
PASS(8)

void hb_add_to_tile(hb_passes *passes, int tile, int n_lanes, hb_packed *cells)
{
    static void (*const BY_WIDTH[HB_TILE_LANES])(hb_passes *, int, hb_packed *) = {
        pass_1, pass_2, pass_3, pass_4, pass_5, pass_6, pass_7, pass_8};
    BY_WIDTH[n_lanes - 1](passes, tile, cells);
}

/* In two steps, or the compiler would turn the tile's own cells both ways too. */
HB_SHARED void transpose_loop(const hb_packed *restrict by_lane, int64_t n_bins,
                              hb_packed *restrict cells)
{
    enum { BINS = 8 };
    for (int64_t first = 0; first < n_bins; first += BINS) {
        hb_packed turned[BINS * HB_TILE_LANES];
        for (int64_t bin = 0; bin < BINS; bin++)
#pragma GCC unroll 8
            for (int64_t lane = 0; lane < HB_TILE_LANES; lane++)
                turned[bin * HB_TILE_LANES + lane] = by_lane[lane * HB_LANE_CELLS + first + bin];
        for (int64_t cell = 0; cell < hb_min(BINS, n_bins - first) * HB_TILE_LANES; cell++)
            cells[first * HB_TILE_LANES + cell] += turned[cell];
    }
}
HB_VECTORISE(transpose, (const hb_packed *by_lane, int64_t n_bins, hb_packed *cells),
             (by_lane, n_bins, cells));

void hb_move_lanes(hb_isa isa, hb_packed *by_lane, const hb_tile *tile, hb_packed *cells)
{
    transpose[isa](by_lane, tile->n_bins, cells);
    for (int64_t lane = 0; lane < tile->n_columns; lane++)
        memset(by_lane + lane * HB_LANE_CELLS, 0, (size_t)tile->n_bins * sizeof *by_lane);
}
