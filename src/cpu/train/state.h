/* What the files of the CPU back end share. */
#ifndef HB_CPU_TRAIN_STATE_H
#define HB_CPU_TRAIN_STATE_H

#include "backend/backend.h"
#include "base/memory.h"
#include "cpu/train/passes.h"

/* Growth goes depth first in batches, so this many histograms serve trees of any usual depth. */
enum { HB_MAX_SLOTS = 256 };

/* Below this, waking other threads costs more than it saves. */
enum { HB_BRIEF_ROWS = 1024 };

/* Where a node's rows are in a block's `rows`. */
typedef struct hb_range {
    uint16_t begin;
    uint16_t end;
} hb_range;

/* Each block is partitioned by itself, so threads never exchange rows. */
typedef struct hb_block_state {
    const hb_row_set *set;
    const hb_row_block *block;
    const uint8_t *is_fitted; /* NULL if all are */
    double *scores;           /* [output][row], a block's stride apart */
    hb_gradient *gradients;   /* likewise; only in the training set */
    uint16_t *rows;           /* those drawn for this tree, by node; then the rest */
    int32_t n_drawn;
    bool is_in_order; /* all were drawn, and the root is not yet split */
    hb_range *ranges; /* by node */
    int64_t ranges_capacity;
} hb_block_state;

typedef struct hb_set_state {
    const hb_row_set *rows;
    hb_block_state *blocks;
    double *scores; /* what the blocks point into */
    hb_gradient *gradients;
    uint16_t *positions;
} hb_set_state;

/* Some tiles of a histogram. */
typedef struct hb_histogram {
    hb_packed *cells;
    hb_packed *counts;  /* NULL when rows are not counted */
    int64_t first_cell; /* the one that those two point to */
} hb_histogram;

/* One thread's working memory. */
typedef struct hb_worker {
    hb_packed group_cells[2 * HB_GROUP_TILES * HB_TILE_CELLS];
    hb_packed by_lane[2][HB_GROUP_TILES]
                     [HB_CELLS_BY_LANE]; /* sums, and counts; zero between uses */
    hb_packed ordered_cells[2 * HB_TILE_CELLS];
    hb_packed rounded[HB_CHUNK_ROWS];
    hb_gathered gathered;
    uint8_t column[HB_MAX_BLOCK_ROWS];
    uint16_t spare_rows[HB_MAX_BLOCK_ROWS + HB_PARTITION_SLACK];
    int32_t leaf_of[HB_MAX_BLOCK_ROWS]; /* touched only for vector leaves */

    hb_histogram building;
    const void *building_for;
    int64_t n_slices_built;
    int64_t *sums;
    int64_t sums_capacity;
    hb_split *best; /* by search */
    int64_t best_capacity;
    hb_residual *residuals; /* of a block, by row; allocated when first used */
} hb_worker;

/* A category's bins in the order in which they are scanned, after the missing bin. */
typedef struct hb_level_order {
    uint8_t bins[HB_MAX_BINS];
    uint8_t n_present; /* they come first */
    uint8_t heaviest;  /* a position in `bins` */
} hb_level_order;

/* Each of the training set's `positions` has an element of both. Allocated when first used. */
typedef struct hb_leaf_rows {
    hb_residual *residuals;
    uint16_t
        *counts; /* at the start of a leaf's range: how many of its residuals are still there */
} hb_leaf_rows;

typedef struct hb_search_plan hb_search_plan;

typedef struct hb_cpu {
    hb_backend backend;
    hb_backend_setup setup;
    const hb_binning *binning;
    const hb_training_kernels *kernels;
    hb_isa isa;
    hb_tree_setup tree;

    hb_set_state *sets;
    int64_t n_sets;
    int64_t sets_capacity;
    hb_worker **workers;
    hb_leaf_rows leaf_rows;
    void *joint_work; /* of a joint loss; made when first used */

    /* A histogram is the binning's cells and then, if rows are counted, as many for the counts. */
    int64_t histogram_cells;
    hb_packed **slots; /* allocated when first used */
    hb_search_plan *plan;

    /* For shared splits: twice a histogram's cells, and each column's order in the root. */
    float *shared_gains;
    hb_level_order *root_orders;
} hb_cpu;

static inline hb_cpu *hb_cpu_of(hb_backend *backend)
{
    return (hb_cpu *)backend;
}

/* ---- blocks.c: loops over blocks ---- */

typedef void (*hb_block_function)(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                                  const void *context);

typedef struct hb_block_loop {
    int64_t set;
    hb_block_function function;
    const void *context;
    bool is_brief; /* too little work to be worth sharing */
    /* The function adds to, or raises, this many of its worker's `sums`, which start at zero. */
    int64_t n_sums;
    hb_reduction reduction;
} hb_block_loop;

/* `sums` gets the workers' sums, combined over threads and processes. */
hornbeam_status hb_for_blocks(hb_cpu *cpu, hb_block_loop loop, void *sums, hornbeam_error *error);

/* Memory that is about to be read in scattered order arrives much sooner if asked for in order. */
static inline void hb_prefetch_all(const void *memory, int64_t n_bytes)
{
    for (int64_t byte = 0; byte < n_bytes; byte += HB_CACHE_LINE)
        __builtin_prefetch((const char *)memory + byte, 0, 2);
}

/* How many of this process's rows a node has. */
int64_t hb_count_node_rows(const hb_cpu *cpu, int32_t node);

/* ---- scores.c ---- */

hb_strip hb_strip_at(const hb_cpu *cpu, const hb_block_state *state, int64_t first_row);
hornbeam_status hb_cpu_add_rows(hb_backend *backend, const hb_row_set *rows, hornbeam_error *error);
void hb_set_state_release(hb_set_state *set);
hornbeam_status hb_cpu_sum_metric(hb_backend *backend, int64_t set, const hb_metric *metric,
                                  hb_exact_sum *sums, hornbeam_error *error);
hornbeam_status hb_cpu_read_scores(hb_backend *backend, int64_t set, double *scores,
                                   hornbeam_error *error);
hornbeam_status hb_cpu_write_scores(hb_backend *backend, int64_t set, const double *scores,
                                    hornbeam_error *error);
const hb_row_set *hb_cpu_rows_of(hb_backend *backend, int64_t set);

/* ---- gradients.c ---- */

static inline const hb_gradient *hb_tree_gradients(const hb_cpu *cpu, const hb_block_state *state)
{
    return state->gradients + cpu->tree.output * state->block->stride;
}

/* `weights` may be NULL. Raises the two of `largest` to the bits of the largest magnitudes. */
void hb_weigh_gradients(const hb_cpu *cpu, hb_gradient *gradients, const float *weights,
                        int64_t n_rows, int64_t *largest);
hornbeam_status hb_cpu_compute_gradients(hb_backend *backend, uint64_t key, hb_fine_sum *largest,
                                         hornbeam_error *error);
hornbeam_status hb_cpu_write_gradients(hb_backend *backend, const hb_gradient *gradients,
                                       hornbeam_error *error);
hornbeam_status hb_cpu_sum_magnitudes(hb_backend *backend, const hb_gradient *scales,
                                      hb_fine_sum *sums, hornbeam_error *error);
/* The sum of the rounded gradients of a node's rows in one block. */
hb_packed hb_sum_rounded(const hb_cpu *cpu, const hb_block_state *state, int32_t node);
hornbeam_status hb_cpu_sum_nodes(hb_backend *backend, const int32_t *nodes, int64_t n_nodes,
                                 hb_packed *sums, hornbeam_error *error);
hornbeam_status hb_cpu_sum_leaves(hb_backend *backend, const int32_t *leaves, int64_t n_leaves,
                                  hb_fine_sum *sums, hornbeam_error *error);

/* ---- joint.c ---- */

/* Writes the weighted gradients of the fitted rows. */
hornbeam_status hb_cpu_joint_gradients(hb_cpu *cpu, uint64_t key, hornbeam_error *error);
void hb_cpu_joint_release(hb_cpu *cpu);
hornbeam_status hb_cpu_sum_joint_metric(const hb_cpu *cpu, int64_t set, const hb_metric *metric,
                                        hb_exact_sum *sums, hornbeam_error *error);

/* ---- residuals.c ---- */

hornbeam_status hb_cpu_probe_leaves(hb_backend *backend, const hb_residual_query *query,
                                    const hb_leaf_probe *probes, int64_t n_leaves, int64_t *sums,
                                    hornbeam_error *error);

/* ---- nodes.c ---- */

hornbeam_status hb_cpu_start_tree(hb_backend *backend, const hb_tree_setup *setup, hb_totals *root,
                                  hornbeam_error *error);
hornbeam_status hb_cpu_split_nodes(hb_backend *backend, const hb_node_split *splits,
                                   int64_t n_splits, int64_t *n_rows, hornbeam_error *error);
hornbeam_status hb_cpu_add_tree(hb_backend *backend, const hb_finished_tree *tree,
                                hornbeam_error *error);
hornbeam_status hb_cpu_add_earlier_tree(hb_backend *backend, int64_t output,
                                        const hb_finished_tree *tree, hornbeam_error *error);

/* ---- histogram.c ---- */

/* Some of a node's rows, by their place among them, and some tiles: of one group, if dense. */
typedef struct hb_piece {
    int32_t node;
    int64_t first_row;
    int64_t end_row;
    int64_t first_tile;
    int64_t end_tile;
} hb_piece;

void hb_histogram_clear(const hb_cpu *cpu, hb_piece piece, hb_histogram histogram);
/* Adds the piece's rows to its tiles, except those that the tree does not use. Meanwhile it asks
 * memory for the first rows of `next`, which has the same tiles or no rows. */
void hb_histogram_build(const hb_cpu *cpu, hb_worker *worker, hb_piece piece, hb_piece next,
                        hb_histogram into);
/* Adds `sign`, which is 1 or -1, times one tile of `other`. */
void hb_histogram_add(const hb_cpu *cpu, const hb_tile *tile, hb_histogram into, hb_histogram other,
                      int sign);
/* Gives each column's unstored bin what its other bins leave of the node's totals. */
void hb_histogram_fill_unstored(const hb_cpu *cpu, const hb_tile *tile, hb_histogram histogram,
                                hb_totals totals);

static inline hb_tile_scan hb_tile_scan_of(const hb_cpu *cpu, const hb_search *search,
                                           const hb_tile *tile, hb_histogram histogram)
{
    const int64_t first = tile->first_cell - histogram.first_cell;
    return (hb_tile_scan){
        .cells = histogram.cells + first,
        .counts = histogram.counts != NULL ? histogram.counts + first : NULL,
        .n_bins = tile->n_bins,
        .node = search->totals,
        .rule = cpu->tree.rule,
    };
}

static inline unsigned hb_numeric_lanes(const hb_cpu *cpu, const hb_tile *tile, unsigned lanes)
{
    const hb_bin_column *columns = cpu->binning->columns + tile->first_column;
    for (int lane = 0; tile->has_categories && lane < tile->n_columns; lane++)
        lanes &= ~((unsigned)columns[lane].cuts->is_categorical << lane);
    return lanes;
}

/* ---- inference.c ---- */

hornbeam_status hb_measure_noise(hb_cpu *cpu, const hb_search *searches, int64_t n_searches,
                                 hb_noise *noises, hornbeam_error *error);
/* Tests the search's columns in tile number `index`. `log_p` is by column. */
void hb_test_tile(const hb_cpu *cpu, const hb_search *search, const hb_noise *noise, int64_t index,
                  hb_histogram histogram, float *log_p);

/* ---- random_cuts.c ---- */

/* Stands in for the scan kernel, in `lanes` alone. */
void hb_offer_random_cuts(const hb_cpu *cpu, const hb_tile *tile, const hb_tile_scan *scan,
                          unsigned lanes, uint64_t key, hb_lane_cuts *offered);
/* Clears each numeric column's running sums, but for those of one random cut. */
void hb_keep_random_gains(const hb_cpu *cpu, const hb_tile *tile, unsigned lanes, uint64_t key,
                          float *gains);

/* ---- lane_scan.c ---- */

void hb_scan_one_lane(const hb_cpu *cpu, const hb_tile_scan *scan, int lane, hb_lane_cuts *best);

/* ---- best_split.c ---- */

bool hb_is_better_split(const hb_cpu *cpu, double gain, int32_t column, const hb_split *best);
/* Replaces `best` if tile number `index` has a better split. */
void hb_scan_for_split(const hb_cpu *cpu, hb_worker *worker, const hb_search *search, int64_t index,
                       hb_histogram histogram, hb_split *best);
void hb_add_shared_gains(const hb_cpu *cpu, hb_worker *worker, const hb_search *search,
                         int64_t index, hb_histogram histogram);
/* The same from the tile's running sums, which it clears. */
void hb_take_shared_gains(const hb_cpu *cpu, int64_t index, unsigned lanes, uint64_t cut_key,
                          hb_split *best);

/* ---- search.c ---- */

hornbeam_status hb_cpu_search(hb_backend *backend, const hb_search *searches, int64_t n_searches,
                              hb_split *best, hornbeam_error *error);
hornbeam_status hb_cpu_take_shared_split(hb_backend *backend, const uint8_t *columns,
                                         uint64_t cut_key, hb_split *best, hornbeam_error *error);
hornbeam_status hb_cpu_test_columns(hb_backend *backend, const hb_search *searches,
                                    int64_t n_searches, float *log_p, hornbeam_error *error);
void hb_search_plan_free(hb_search_plan *plan);

#endif
