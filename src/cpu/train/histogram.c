/* Building histograms: one add to memory for each row and column, which is most of a fit's time.
 *
 * A node's rows are scattered. So they are taken a chunk at a time, and copied together, tile by
 * tile. Each tile's pass then has its histogram to itself in the first-level cache, and meanwhile
 * asks memory for its share of the next chunk. A root that has all the rows of a block reads them
 * in place. */
#include "cpu/train/state.h"

#include "backend/histogram_sums.h"
#include "base/vectorise.h"

enum {
    MOST_RUNS = 64,
    ROUNDED_AT_ONCE = 16,
    ROWS_PER_BIN = 4 /* from which adding by lane repays moving the cells */
};

/* Walks a piece's rows from block to block. */
typedef struct cursor {
    const hb_cpu *cpu;
    hb_piece piece;
    const hb_block_state *state;
    int64_t n_skipped; /* of the node's rows, from this block on */
    int64_t n_left;
} cursor;

typedef struct chunk {
    hb_run runs[MOST_RUNS];
    int n_runs;
    bool is_in_place; /* then it has one run, which starts at its first row and lists none */
} chunk;

static cursor start_of(const hb_cpu *cpu, hb_piece piece)
{
    return (cursor){cpu, piece, cpu->sets[0].blocks, piece.first_row,
                    piece.end_row - piece.first_row};
}

/* The node's rows in the block of its next row. */
static hb_range seek_block(cursor *at)
{
    hb_range range = at->state->ranges[at->piece.node];
    while (at->n_skipped >= range.end - range.begin) {
        at->n_skipped -= range.end - range.begin;
        range = (++at->state)->ranges[at->piece.node];
    }
    return range;
}

/* The node's next rows in one block, up to `most` of them. */
static hb_run next_run(cursor *at, int64_t most)
{
    const hb_range range = seek_block(at);
    const hb_row_block *block = at->state->block;
    const int64_t begin = range.begin + at->n_skipped;
    const int64_t count = hb_min(hb_min(most, at->n_left), range.end - begin);
    at->n_skipped += count;
    at->n_left -= count;
    return (hb_run){
        .rows = at->state->rows + begin,
        .bins = block->by_row != NULL ? hb_block_tile(block, at->piece.first_tile) : NULL,
        .gradients = hb_tree_gradients(at->cpu, at->state),
        .first_row = (uint32_t)block->first_row,
        .n_rows = (int32_t)count,
    };
}

static bool can_read_in_place(cursor *at, const hb_passes *passes)
{
    seek_block(at);
    return passes->is_by_lane && at->state->is_in_order;
}

static hb_run next_run_in_place(cursor *at, int64_t stride)
{
    hb_run run = next_run(at, HB_CHUNK_ROWS);
    const int64_t first = run.rows - at->state->rows;
    return (hb_run){NULL, run.bins + first * stride, run.gradients + first,
                    run.first_row + (uint32_t)first, run.n_rows};
}

static void next_chunk(cursor *at, const hb_passes *passes, chunk *into)
{
    into->n_runs = 0;
    into->is_in_place = at->n_left > 0 && can_read_in_place(at, passes);
    if (into->is_in_place) {
        into->runs[into->n_runs++] = next_run_in_place(at, passes->stride);
        return;
    }
    int64_t room = HB_CHUNK_ROWS;
    while (room > 0 && into->n_runs < MOST_RUNS && at->n_left > 0 &&
           !can_read_in_place(at, passes)) {
        into->runs[into->n_runs] = next_run(at, room);
        room -= into->runs[into->n_runs++].n_rows;
    }
}

HB_SHARED void round_rows_loop(const hb_gradient *restrict gradients, const uint32_t *restrict rows,
                               int64_t n_rows, hb_rounding rounding, hb_packed *restrict cells)
{
    for (int64_t index = 0; index < n_rows; index++)
        cells[index] = hb_cell_pack(hb_rounded_gradient(gradients[index], rounding, rows[index]),
                                    hb_rounded_hessian(gradients[index], rounding, rows[index]));
}
HB_VECTORISE(round_rows,
             (const hb_gradient *gradients, const uint32_t *rows, int64_t n_rows,
              hb_rounding rounding, hb_packed *cells),
             (gradients, rows, n_rows, rounding, cells));

HB_SHARED void round_run_loop(hb_run run, hb_rounding rounding, hb_packed *restrict cells)
{
    const hb_gradient *restrict gradients = run.gradients;
    for (int32_t index = 0; index < run.n_rows; index++) {
        const uint32_t row = run.first_row + (uint32_t)index;
        cells[index] = hb_cell_pack(hb_rounded_gradient(gradients[index], rounding, row),
                                    hb_rounded_hessian(gradients[index], rounding, row));
    }
}
HB_VECTORISE(round_run, (hb_run run, hb_rounding rounding, hb_packed *cells),
             (run, rounding, cells));

/* Padding to whole vectors spares a small node most of its rounding time. */
static void round_gathered(const hb_cpu *cpu, hb_worker *worker)
{
    hb_gathered *gathered = &worker->gathered;
    int64_t n_rows = gathered->n_rows;
    for (; n_rows % ROUNDED_AT_ONCE != 0; n_rows++)
        gathered->gradients[n_rows] = (hb_gradient){0};
    round_rows[cpu->isa](gathered->gradients, gathered->row_numbers, n_rows, cpu->tree.rounding,
                         worker->rounded);
}

/* Where a piece's sums go, or its counts. */
typedef struct target {
    hb_packed *cells;
    int64_t first_cell;
    hb_packed (*by_lane)[HB_CELLS_BY_LANE];
} target;

static void add_chunk(const hb_cpu *cpu, hb_piece piece, hb_passes *passes, target into)
{
    for (int index = 0; index < passes->n_tiles; index++) {
        const hb_tile *tile = &cpu->binning->tiles[piece.first_tile + index];
        if (cpu->tree.columns[piece.first_tile + index] != 0)
            hb_add_to_tile(passes, index, tile->n_columns,
                           passes->is_by_lane ? into.by_lane[index]
                                              : into.cells + (tile->first_cell - into.first_cell));
    }
}

static void move_lanes(const hb_cpu *cpu, hb_piece piece, target into)
{
    for (int64_t index = piece.first_tile; index < piece.end_tile; index++) {
        const hb_tile *tile = &cpu->binning->tiles[index];
        if (into.cells != NULL && cpu->tree.columns[index] != 0)
            hb_move_lanes(cpu->isa, into.by_lane[index - piece.first_tile], tile,
                          into.cells + (tile->first_cell - into.first_cell));
    }
}

/* Gathers a chunk's bins unless they are in place, and rounds its gradients. */
static void prepare_chunk(const hb_cpu *cpu, hb_worker *worker, const chunk *rows,
                          hb_passes *passes)
{
    const hb_run *run = rows->runs;
    if (rows->is_in_place) {
        round_run[cpu->isa](*run, cpu->tree.rounding, worker->rounded);
        passes->in_place = run;
        passes->n_rows = run->n_rows;
        return;
    }
    for (worker->gathered.n_rows = 0; run < rows->runs + rows->n_runs; run++)
        cpu->kernels->gather(*run, passes->stride, passes->n_tiles, &worker->gathered);
    round_gathered(cpu, worker);
    passes->gathered = &worker->gathered;
    passes->n_rows = worker->gathered.n_rows;
}

static void build_dense(cursor *at, cursor after, hb_worker *worker, hb_histogram into)
{
    const hb_cpu *cpu = at->cpu;
    const hb_piece piece = at->piece;
    const target sums = {into.cells, into.first_cell, worker->by_lane[0]};
    const target counts = {into.counts, into.first_cell, worker->by_lane[1]};
    const int64_t group = piece.first_tile - piece.first_tile % HB_GROUP_TILES;
    const hb_passes common = {
        .values = worker->rounded,
        .stride = hb_group_stride(cpu->binning, group),
        .n_tiles = (int)(piece.end_tile - piece.first_tile),
        .is_by_lane =
            at->n_left >= (int64_t)ROWS_PER_BIN * cpu->binning->tiles[piece.first_tile].n_bins,
    };
    chunk chunks[2];
    next_chunk(at, &common, &chunks[0]);
    for (int turn = 0, is_last = chunks[0].n_runs == 0; !is_last; turn = !turn) {
        chunk *next = &chunks[!turn];
        is_last = at->n_left == 0;
        next_chunk(is_last ? &after : at, &common, next);
        hb_passes passes = common;
        passes.next = next->runs;
        passes.n_next = next->is_in_place ? 0 : next->n_runs;
        prepare_chunk(cpu, worker, &chunks[turn], &passes);
        add_chunk(cpu, piece, &passes, sums);
        if (into.counts != NULL) {
            for (int64_t row = 0; row < passes.n_rows; row++)
                worker->rounded[row] = 1;
            add_chunk(cpu, piece, &passes, counts);
        }
    }
    if (common.is_by_lane) {
        move_lanes(cpu, piece, sums);
        move_lanes(cpu, piece, counts);
    }
}

static void build_sparse(cursor *at, hb_worker *worker, hb_histogram into)
{
    enum { AHEAD = 4 };
    const hb_cpu *cpu = at->cpu;
    while (at->n_left > 0) {
        const hb_run run = next_run(at, HB_CHUNK_ROWS);
        const hb_row_block *block = at->state->block;
        const uint16_t *rows = run.rows;
        const int64_t n_rows = worker->gathered.n_rows = run.n_rows;
        for (int64_t index = 0; index < n_rows; index++) {
            worker->gathered.gradients[index] = run.gradients[rows[index]];
            worker->gathered.row_numbers[index] = run.first_row + rows[index];
        }
        round_gathered(cpu, worker);
        for (int64_t index = 0; index < n_rows; index++) {
            const uint32_t *first = block->cells + block->row_offsets[rows[index]];
            const uint32_t *end = block->cells + block->row_offsets[rows[index] + 1];
            const hb_packed value = worker->rounded[index];
            __builtin_prefetch(block->cells +
                               block->row_offsets[rows[hb_min(index + AHEAD, n_rows - 1)]]);
            for (const uint32_t *cell = first; cell < end; cell++)
                into.cells[*cell] += value;
            for (const uint32_t *cell = first; into.counts != NULL && cell < end; cell++)
                into.counts[*cell]++;
        }
    }
}

void hb_histogram_clear(const hb_cpu *cpu, hb_piece piece, hb_histogram histogram)
{
    const hb_tile *tiles = cpu->binning->tiles;
    const int64_t first = tiles[piece.first_tile].first_cell;
    const size_t n_bytes = (size_t)(tiles[piece.end_tile].first_cell - first) * sizeof(hb_packed);
    memset(histogram.cells + (first - histogram.first_cell), 0, n_bytes);
    if (histogram.counts != NULL)
        memset(histogram.counts + (first - histogram.first_cell), 0, n_bytes);
}

void hb_histogram_build(const hb_cpu *cpu, hb_worker *worker, hb_piece piece, hb_piece next,
                        hb_histogram into)
{
    cursor at = start_of(cpu, piece);
    if (cpu->sets[0].rows->is_sparse)
        build_sparse(&at, worker, into);
    else
        build_dense(&at, start_of(cpu, next), worker, into);
}

HB_SHARED void add_cells_loop(hb_packed *restrict into, const hb_packed *restrict other,
                              int64_t n_cells, int sign)
{
    for (int64_t cell = 0; sign > 0 && cell < n_cells; cell++)
        into[cell] += other[cell];
    for (int64_t cell = 0; sign < 0 && cell < n_cells; cell++)
        into[cell] -= other[cell];
}
HB_VECTORISE(add_cells, (hb_packed * into, const hb_packed *other, int64_t n_cells, int sign),
             (into, other, n_cells, sign));

void hb_histogram_add(const hb_cpu *cpu, const hb_tile *tile, hb_histogram into, hb_histogram other,
                      int sign)
{
    const int64_t n_cells = (int64_t)tile->n_bins * HB_TILE_LANES;
    const int64_t to = tile->first_cell - into.first_cell;
    const int64_t from = tile->first_cell - other.first_cell;
    add_cells[cpu->isa](into.cells + to, other.cells + from, n_cells, sign);
    if (into.counts != NULL)
        add_cells[cpu->isa](into.counts + to, other.counts + from, n_cells, sign);
}

void hb_histogram_fill_unstored(const hb_cpu *cpu, const hb_tile *tile, hb_histogram histogram,
                                hb_totals totals)
{
    const int64_t first = tile->first_cell - histogram.first_cell;
    hb_fill_unstored(cpu->binning, tile, histogram.cells + first, totals.sum);
    if (histogram.counts != NULL)
        hb_fill_unstored(cpu->binning, tile, histogram.counts + first, totals.count);
}
