/* Shares a batch of searches among the threads.
 *
 * A task builds a run of tiles for a slice of one node's rows. A thread that takes several slices
 * of a node in a row adds them into one histogram, and if it took them all, it goes straight on to
 * subtract and scan while the cells are in its cache. Otherwise the threads' histograms are merged
 * and finished in a second loop, as they are whenever other processes share the rows. */
#include "cpu/train/state.h"

#include "backend/histogram_sums.h"

#include <stdatomic.h>

enum {
    TASKS_PER_THREAD = 8,
    FEWEST_SLICE_ROWS = 4096, /* or merging the slice would rival building it */
    SMALL_BATCH_ROWS = 16384,
    CELLS_PER_FINISH = 16384
};

typedef struct node_plan {
    int64_t n_rows;
    int64_t n_slices;
    int64_t first_spare; /* there is a spare histogram for each slice but one */
} node_plan;

/* How far one run of one node's tiles has come. */
typedef struct run_state {
    atomic_int n_histograms; /* begun by threads: the first is the node's slot, the rest spares */
    bool is_finished;
} run_state;

typedef struct slice {
    int32_t search;
    int32_t index;
} slice;

struct hb_search_plan {
    hb_cpu *cpu;
    const hb_search *searches;
    int64_t n_searches;
    int64_t tiles_per_build;
    int64_t n_runs;
    bool finishes_at_once;
    int64_t tiles_per_finish;
    const uint8_t *shared_columns;
    uint64_t shared_cut_key;
    float *log_p; /* NULL unless the columns are being tested */
    hb_noise noises[HB_MAX_SLOTS];

    node_plan *nodes; /* by search */
    run_state *runs;  /* [search][run] */
    slice *slices;
    int32_t *later; /* the searches that are finished in the second loop */
    hb_packed *spares;
    int64_t n_slices, n_later;
    int64_t nodes_capacity, runs_capacity, slices_capacity, later_capacity, n_spares;
};

void hb_search_plan_free(hb_search_plan *plan)
{
    if (plan == NULL)
        return;
    hb_free(plan->nodes);
    hb_free(plan->runs);
    hb_free(plan->slices);
    hb_free(plan->later);
    hb_free_aligned(plan->spares);
    hb_free(plan);
}

static hb_histogram whole_histogram(const hb_cpu *cpu, hb_packed *cells)
{
    return (hb_histogram){cells, cpu->setup.counts_rows ? cells + cpu->binning->n_cells : NULL, 0};
}

static hb_histogram slot_of(const hb_search_plan *plan, int64_t search)
{
    return whole_histogram(plan->cpu, plan->cpu->slots[plan->searches[search].slot]);
}

static hb_histogram histogram_of(const hb_search_plan *plan, int64_t search, int64_t index)
{
    if (index == 0)
        return slot_of(plan, search);
    const int64_t spare = plan->nodes[search].first_spare + index - 1;
    return whole_histogram(plan->cpu, plan->spares + spare * plan->cpu->histogram_cells);
}

static run_state *run_of(const hb_search_plan *plan, int64_t search, int64_t tile)
{
    return &plan->runs[search * plan->n_runs + tile / plan->tiles_per_build];
}

static void scan(const hb_search_plan *plan, hb_worker *worker, int64_t index, int64_t tile,
                 hb_histogram histogram)
{
    const hb_search *search = &plan->searches[index];
    if (search->columns == NULL || search->columns[tile] == 0)
        return;
    if (plan->log_p != NULL)
        hb_test_tile(plan->cpu, search, &plan->noises[index], tile, histogram,
                     plan->log_p + index * plan->cpu->binning->n_columns);
    else if (!plan->cpu->setup.shares_splits)
        hb_scan_for_split(plan->cpu, worker, search, tile, histogram, &worker->best[index]);
}

static void finish_tile(const hb_search_plan *plan, hb_worker *worker, int64_t index, int64_t tile,
                        hb_histogram built)
{
    const hb_cpu *cpu = plan->cpu;
    const hb_search *search = &plan->searches[index];
    if (cpu->tree.columns[tile] == 0)
        return;
    if (cpu->sets[0].rows->is_sparse && search->source == HB_FROM_ROWS)
        hb_histogram_fill_unstored(cpu, &cpu->binning->tiles[tile], built, search->totals);
    scan(plan, worker, index, tile, built);
    if (search->sibling >= 0) {
        const hb_histogram sibling = slot_of(plan, search->sibling);
        hb_histogram_add(cpu, &cpu->binning->tiles[tile], sibling, built, -1);
        scan(plan, worker, search->sibling, tile, sibling);
    }
}

static void begin_histogram(const hb_search_plan *plan, hb_worker *worker, int64_t search,
                            hb_piece piece)
{
    const hb_cpu *cpu = plan->cpu;
    run_state *run = run_of(plan, search, piece.first_tile);
    worker->building = histogram_of(plan, search, atomic_fetch_add(&run->n_histograms, 1));
    worker->building_for = run;
    worker->n_slices_built = 0;
    /* One that is scanned at once and then dropped need never leave this thread's cache. */
    if (plan->finishes_at_once && plan->nodes[search].n_slices == 1 &&
        !plan->searches[search].keeps_histogram && !cpu->setup.shares_splits) {
        hb_packed *counts = worker->group_cells + (int64_t)HB_GROUP_TILES * HB_TILE_CELLS;
        worker->building =
            (hb_histogram){worker->group_cells, cpu->setup.counts_rows ? counts : NULL,
                           cpu->binning->tiles[piece.first_tile].first_cell};
    }
    hb_histogram_clear(cpu, piece, worker->building);
}

static hb_piece piece_of(const hb_search_plan *plan, slice part, int64_t first_tile)
{
    const node_plan *node = &plan->nodes[part.search];
    return (hb_piece){
        .node = plan->searches[part.search].node,
        .first_row = node->n_rows * part.index / node->n_slices,
        .end_row = node->n_rows * (part.index + 1) / node->n_slices,
        .first_tile = first_tile,
        .end_tile = hb_min(first_tile + plan->tiles_per_build, plan->cpu->binning->n_tiles),
    };
}

/* Tasks are numbered run by run, so that a thread meets the same columns at every level. */
static hornbeam_status build_piece(void *context, hb_task task)
{
    const hb_search_plan *plan = context;
    const hb_cpu *cpu = plan->cpu;
    hb_worker *worker = cpu->workers[task.worker];
    const int64_t place = task.index % plan->n_slices;
    const slice part = plan->slices[place];
    const node_plan *node = &plan->nodes[part.search];
    const int64_t first_tile = task.index / plan->n_slices * plan->tiles_per_build;
    const hb_piece piece = piece_of(plan, part, first_tile);
    const hb_piece next = place + 1 < plan->n_slices
                              ? piece_of(plan, plan->slices[place + 1], first_tile)
                              : (hb_piece){0};
    run_state *run = run_of(plan, part.search, first_tile);
    if (worker->building_for != run)
        begin_histogram(plan, worker, part.search, piece);
    hb_histogram_build(cpu, worker, piece, next, worker->building);
    if (++worker->n_slices_built < node->n_slices || !plan->finishes_at_once)
        return HORNBEAM_OK;
    for (int64_t tile = first_tile; tile < piece.end_tile; tile++)
        finish_tile(plan, worker, part.search, tile, worker->building);
    run->is_finished = true;
    return HORNBEAM_OK;
}

typedef void (*tile_step)(const hb_search_plan *plan, hb_worker *worker, int64_t item,
                          int64_t tile);

typedef struct tile_loop {
    const hb_search_plan *plan;
    int64_t n_items;
    tile_step step;
} tile_loop;

static hornbeam_status run_tiles(void *context, hb_task task)
{
    const tile_loop *loop = context;
    const hb_search_plan *plan = loop->plan;
    const int64_t first = task.index / loop->n_items * plan->tiles_per_finish;
    const int64_t end = hb_min(first + plan->tiles_per_finish, plan->cpu->binning->n_tiles);
    for (int64_t tile = first; tile < end; tile++)
        loop->step(plan, plan->cpu->workers[task.worker], task.index % loop->n_items, tile);
    return HORNBEAM_OK;
}

/* Takes a step for every tile of each item. */
static hornbeam_status for_tiles(const hb_search_plan *plan, int64_t n_items, tile_step step,
                                 hornbeam_error *error)
{
    tile_loop loop = {plan, n_items, step};
    const int64_t n_runs = hb_divide_up(plan->cpu->binning->n_tiles, plan->tiles_per_finish);
    return hb_team_for(plan->cpu->backend.team, n_items * n_runs, run_tiles, &loop, error);
}

static void merge(const hb_search_plan *plan, hb_worker *worker, int64_t item, int64_t tile)
{
    (void)worker;
    const int32_t search = plan->later[item];
    for (int index = 1; index < run_of(plan, search, tile)->n_histograms; index++)
        hb_histogram_add(plan->cpu, &plan->cpu->binning->tiles[tile], slot_of(plan, search),
                         histogram_of(plan, search, index), 1);
}

static void finish(const hb_search_plan *plan, hb_worker *worker, int64_t item, int64_t tile)
{
    const int32_t search = plan->later[item];
    if (!run_of(plan, search, tile)->is_finished)
        finish_tile(plan, worker, search, tile, slot_of(plan, search));
}

static void merge_and_finish(const hb_search_plan *plan, hb_worker *worker, int64_t item,
                             int64_t tile)
{
    merge(plan, worker, item, tile);
    finish(plan, worker, item, tile);
}

static void list_unfinished(hb_search_plan *plan)
{
    plan->n_later = 0;
    for (int32_t search = 0; search < plan->n_searches; search++) {
        bool is_finished = true;
        for (int64_t run = 0; run < plan->n_runs; run++)
            is_finished &= plan->runs[search * plan->n_runs + run].is_finished;
        if (!is_finished && plan->searches[search].source != HB_FROM_PARENT)
            plan->later[plan->n_later++] = search;
    }
}

static hornbeam_status finish_later_nodes(hb_search_plan *plan, hornbeam_error *error)
{
    list_unfinished(plan);
    const hb_cpu *cpu = plan->cpu;
    if (cpu->setup.dataset->reducer.combine == NULL)
        return for_tiles(plan, plan->n_later, merge_and_finish, error);
    HB_TRY(for_tiles(plan, plan->n_later, merge, error));
    const hb_histogram_batch batch = {&cpu->setup, cpu->tree.columns, plan->searches,
                                      plan->n_searches};
    HB_TRY(hb_sum_histograms(&batch, cpu->slots, error));
    return for_tiles(plan, plan->n_later, finish, error);
}

/* One thread takes all nodes of a tile, so that the sums are added in a fixed order. */
static void share_gains(const hb_search_plan *plan, hb_worker *worker, int64_t item, int64_t tile)
{
    (void)item;
    for (int64_t index = 0; index < plan->n_searches; index++) {
        const hb_search *search = &plan->searches[index];
        /* The root orders the levels of categories that only deeper nodes will search. */
        const bool sorts = search->node == 0 && plan->cpu->binning->tiles[tile].has_categories &&
                           plan->cpu->tree.columns[tile] != 0;
        if (search->columns != NULL && (search->columns[tile] != 0 || sorts))
            hb_add_shared_gains(plan->cpu, worker, search, tile, slot_of(plan, index));
    }
}

/* Decides how many tiles a task takes, and returns the most rows that it should. */
static int64_t size_tasks(hb_search_plan *plan, int64_t n_rows)
{
    const hb_cpu *cpu = plan->cpu;
    const int64_t n_threads = cpu->setup.n_threads;
    const int64_t n_tiles = cpu->binning->n_tiles;
    if (cpu->sets[0].rows->is_sparse) {
        plan->tiles_per_build = n_tiles;
        return hb_max(FEWEST_SLICE_ROWS, hb_divide_up(n_rows, n_threads));
    }
    plan->tiles_per_build = HB_GROUP_TILES;
    if (n_threads == 1)
        return INT32_MAX;
    /* With few rows, threads share columns instead, and have nothing to merge. */
    if (n_rows < SMALL_BATCH_ROWS) {
        while (plan->tiles_per_build > 1 &&
               hb_divide_up(n_tiles, plan->tiles_per_build) < n_threads)
            plan->tiles_per_build /= 2;
        if (n_tiles >= n_threads)
            return INT32_MAX;
    }
    const int64_t n_runs = hb_divide_up(n_tiles, plan->tiles_per_build);
    return hb_max(FEWEST_SLICE_ROWS, hb_divide_up(n_rows * n_runs, n_threads * TASKS_PER_THREAD));
}

static bool list_slices(hb_search_plan *plan, int64_t rows_per_slice)
{
    const hb_cpu *cpu = plan->cpu;
    plan->finishes_at_once =
        !cpu->sets[0].rows->is_sparse && cpu->setup.dataset->reducer.combine == NULL;
    plan->n_runs = hb_divide_up(cpu->binning->n_tiles, plan->tiles_per_build);
    const int64_t n_runs = plan->n_searches * plan->n_runs;
    if (!hb_reserve(&plan->runs, &plan->runs_capacity, n_runs, sizeof *plan->runs))
        return false;
    memset(plan->runs, 0, (size_t)n_runs * sizeof *plan->runs);
    int64_t n_spares = plan->n_slices = 0;
    for (int32_t search = 0; search < plan->n_searches; search++) {
        node_plan *node = &plan->nodes[search];
        const hb_histogram_source source = plan->searches[search].source;
        node->n_slices =
            source == HB_FROM_ROWS ? hb_max(1, hb_divide_up(node->n_rows, rows_per_slice)) : 0;
        node->first_spare = n_spares;

        n_spares += hb_max(0, node->n_slices - 1);

        if (!hb_reserve(&plan->slices, &plan->slices_capacity, plan->n_slices + node->n_slices,
                        sizeof *plan->slices))
            return false;
        for (int32_t index = 0; index < node->n_slices; index++)
            plan->slices[plan->n_slices++] = (slice){search, index};
    }
    if (n_spares > plan->n_spares) {
        hb_free_aligned(plan->spares);
        plan->spares = hb_allocate_resident(n_spares * cpu->histogram_cells, sizeof *plan->spares);
        plan->n_spares = plan->spares != NULL ? n_spares : 0;
    }
    return n_spares <= plan->n_spares;
}

static bool reset_workers(const hb_cpu *cpu, int64_t n_searches)
{
    for (int index = 0; index < cpu->setup.n_threads; index++) {
        hb_worker *worker = cpu->workers[index];
        if (!hb_reserve(&worker->best, &worker->best_capacity, n_searches + 1,
                        sizeof *worker->best))
            return false;
        for (int64_t search = 0; search < n_searches; search++)
            worker->best[search].column = -1;
        worker->building_for = NULL;
    }
    return true;
}

static void collect_best_splits(const hb_cpu *cpu, int64_t n_searches, hb_split *best)
{
    for (int64_t search = 0; search < n_searches; search++) {
        best[search] = (hb_split){.column = -1};
        for (int worker = 0; worker < cpu->setup.n_threads; worker++) {
            const hb_split *found = &cpu->workers[worker]->best[search];
            if (found->column >= 0 &&
                hb_is_better_split(cpu, found->gain, found->column, &best[search]))
                best[search] = *found;
        }
    }
}

/* False when memory runs out. */
static bool make_plan(hb_cpu *cpu, const hb_search *searches, int64_t n_searches)
{
    hb_search_plan *plan = cpu->plan != NULL ? cpu->plan : hb_allocate(1, sizeof *plan);
    cpu->plan = plan;
    if (plan == NULL || !reset_workers(cpu, n_searches) ||
        !hb_reserve(&plan->nodes, &plan->nodes_capacity, n_searches, sizeof *plan->nodes) ||
        !hb_reserve(&plan->later, &plan->later_capacity, n_searches, sizeof *plan->later))
        return false;
    const hb_binning *binning = cpu->binning;
    plan->cpu = cpu;
    plan->searches = searches;
    plan->n_searches = n_searches;
    plan->log_p = NULL;
    plan->tiles_per_finish =
        hb_max(1, hb_min(CELLS_PER_FINISH * binning->n_tiles / binning->n_cells,
                         binning->n_tiles / TASKS_PER_THREAD / cpu->setup.n_threads));
    int64_t n_rows = 0;
    for (int64_t index = 0; index < n_searches; index++) {
        const hb_search *search = &searches[index];
        hb_packed **slot = &cpu->slots[search->slot];
        if (*slot == NULL &&
            (*slot = hb_allocate_resident(cpu->histogram_cells, sizeof **slot)) == NULL)
            return false;
        n_rows += plan->nodes[index].n_rows =
            search->source == HB_FROM_ROWS ? hb_count_node_rows(cpu, search->node) : 0;
    }
    return list_slices(plan, size_tasks(plan, n_rows));
}

hornbeam_status hb_cpu_search(hb_backend *backend, const hb_search *searches, int64_t n_searches,
                              hb_split *best, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    hb_expect_histograms(
        &(hb_histogram_batch){&cpu->setup, cpu->tree.columns, searches, n_searches});
    if (!make_plan(cpu, searches, n_searches))
        return HB_OUT_OF_MEMORY(error, "histograms");
    hb_search_plan *plan = cpu->plan;
    HB_TRY(hb_team_for(backend->team, plan->n_slices * plan->n_runs, build_piece, plan, error));
    HB_TRY(finish_later_nodes(plan, error));
    if (cpu->setup.shares_splits)
        HB_TRY(for_tiles(plan, 1, share_gains, error));
    collect_best_splits(cpu, n_searches, best);
    return HORNBEAM_OK;
}

hornbeam_status hb_cpu_test_columns(hb_backend *backend, const hb_search *searches,
                                    int64_t n_searches, float *log_p, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    if (!make_plan(cpu, searches, n_searches))
        return HB_OUT_OF_MEMORY(error, "histograms");
    hb_search_plan *plan = cpu->plan;
    plan->log_p = log_p;
    HB_TRY(hb_measure_noise(cpu, searches, n_searches, plan->noises, error));
    HB_TRY(hb_team_for(backend->team, plan->n_slices * plan->n_runs, build_piece, plan, error));
    return finish_later_nodes(plan, error);
}

static void take_gains(const hb_search_plan *plan, hb_worker *worker, int64_t item, int64_t tile)
{
    (void)item;
    hb_take_shared_gains(plan->cpu, tile, plan->shared_columns[tile], plan->shared_cut_key,
                         &worker->best[0]);
}

hornbeam_status hb_cpu_take_shared_split(hb_backend *backend, const uint8_t *columns,
                                         uint64_t cut_key, hb_split *best, hornbeam_error *error)
{
    const hb_cpu *cpu = hb_cpu_of(backend);
    if (!reset_workers(cpu, 1))
        return HB_OUT_OF_MEMORY(error, "the gains of a level");
    cpu->plan->shared_columns = columns;
    cpu->plan->shared_cut_key = cut_key;
    HB_TRY(for_tiles(cpu->plan, 1, take_gains, error));
    collect_best_splits(cpu, 1, best);
    return HORNBEAM_OK;
}
