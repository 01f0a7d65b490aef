/* The training kernels that are written with vector instructions by hand. */
#ifndef HB_CPU_TRAIN_KERNELS_H
#define HB_CPU_TRAIN_KERNELS_H

#include "backend/bounds.h"
#include "backend/inference.h"
#include "backend/kernel.h"
#include "bin/blocks.h"

/* One node's histogram for one tile. A cut at bin c sends bins 1 to c left, and the missing bin
 * either way. */
typedef struct hb_tile_scan {
    const hb_packed *cells;
    const hb_packed *counts; /* NULL when rows are not counted */
    int n_bins;
    hb_totals node;
    hb_split_rule rule;
    bool is_bounded; /* only then do the next two count */
    hb_bounds bounds;
    float directions[HB_TILE_LANES];
} hb_tile_scan;

/* Each lane's highest merit, or -1, and the lowest cut that has it. */
typedef struct hb_lane_cuts {
    float merits[HB_TILE_LANES];
    int32_t cuts[HB_TILE_LANES];
} hb_lane_cuts;

/* Each lane's hb_cut_sums. */
typedef struct hb_lane_sums {
    float strongest[HB_TILE_LANES];
    int32_t n_steps[HB_TILE_LANES];
    int32_t crossings[HB_TILE_LANES];
} hb_lane_sums;

enum { HB_CHUNK_ROWS = 1024 };

/* Some rows of one block, and where its first row's bins and gradient are. */
typedef struct hb_run {
    const uint16_t *rows;
    const uint8_t *bins;
    const hb_gradient *gradients;
    uint32_t first_row;
    int32_t n_rows;
} hb_run;

/* The rows of several runs, copied together. The padding puts the tiles in different cache sets. */
typedef struct hb_gathered {
    hb_gradient gradients[HB_CHUNK_ROWS];
    uint32_t row_numbers[HB_CHUNK_ROWS];
    uint8_t bins[HB_GROUP_TILES][HB_CHUNK_ROWS + 8][HB_TILE_LANES];
    int64_t n_rows;
} hb_gathered;

/* Rows that a partition's `spare` has room for beyond those being split. */
enum { HB_PARTITION_SLACK = 32 };

typedef struct hb_training_kernels {
    /* Appends a run whose rows are `stride` bytes apart. It may copy a fourth tile when there are
     * three, which a row always has room for. */
    void (*gather)(hb_run run, int64_t stride, int n_tiles, hb_gathered *into);

    void (*scan)(const hb_tile_scan *scan, hb_lane_cuts *best);

    /* Adds the gain of every allowed cut to `gains`: [bin][lane] with missing values on the right,
     * then the same with them on the left. */
    void (*add_gains)(const hb_tile_scan *scan, float *gains);

    void (*add_moments)(const hb_gradient *gradients, const uint16_t *rows, int n_rows,
                        hb_gradient factors, hb_moments *moments);

    void (*sum_cuts)(const hb_tile_scan *scan, const hb_noise *noise, hb_lane_sums *sums);

    /* Moves the rows whose bin is in the set to the front, keeping their order, and returns how
     * many there are. There is at least one row. */
    int (*partition)(uint16_t *rows, int n_rows, const uint8_t *bins, const hb_bin_set *goes_left,
                     uint16_t *spare);
} hb_training_kernels;

extern const hb_training_kernels hb_training_scalar;
extern const hb_training_kernels hb_training_avx2;
extern const hb_training_kernels hb_training_avx512;
extern const hb_training_kernels hb_training_avx512vbmi;

int hb_partition_avx512vbmi(uint16_t *rows, int n_rows, const uint8_t *bins,
                            const hb_bin_set *goes_left, uint16_t *spare);

/* Kernel number `index`, or NULL past the last one. */
const hb_kernel *hb_training_kernel(int64_t index);

/* Gathers the rows from `next` on, one at a time, and counts them all. */
HB_SHARED void hb_finish_gather(hb_run run, int64_t next, int64_t stride, int n_tiles,
                                hb_gathered *restrict into)
{
    for (; next < run.n_rows; next++) {
        const int64_t row = run.rows[next], place = into->n_rows + next;
        into->gradients[place] = run.gradients[row];
        into->row_numbers[place] = run.first_row + (uint32_t)row;
        for (int64_t tile = 0; tile < n_tiles; tile++)
            memcpy(into->bins[tile][place], run.bins + row * stride + tile * HB_TILE_LANES,
                   HB_TILE_LANES);
    }
    into->n_rows += run.n_rows;
}

/* Partitions the rows from `next` on, one at a time, when `n_left` of those before have gone to
 * the front and the others to `spare`. */
HB_SHARED int hb_finish_partition(uint16_t *rows, int next, int n_rows, int n_left,
                                  const uint8_t *bins, const hb_bin_set *goes_left, uint16_t *spare)
{
    for (; next < n_rows; next++) {
        const uint16_t row = rows[next];
        rows[n_left] = row;
        spare[next - n_left] = row;
        n_left += hb_bin_set_has(goes_left, bins[row]);
    }
    memcpy(rows + n_left, spare, (size_t)(n_rows - n_left) * sizeof *rows);
    return n_left;
}

/* Adds the rows from `next` on, one at a time, and counts them all. */
HB_SHARED void hb_finish_moments(const hb_gradient *gradients, const uint16_t *rows, int next,
                                 int n_rows, hb_gradient factors, hb_moments *moments)
{
    for (; next < n_rows; next++)
        hb_moments_add(moments, hb_residual_size(gradients[rows[next]], factors));
    moments->n_rows += n_rows;
}

HB_SHARED hb_totals hb_scan_bin(const hb_tile_scan *scan, int bin, int lane)
{
    const int cell = bin * HB_TILE_LANES + lane;
    return (hb_totals){scan->cells[cell], scan->counts != NULL ? scan->counts[cell] : 0};
}

HB_SHARED float hb_scan_merit(const hb_tile_scan *scan, int cut, int lane, hb_totals left)
{
    if (!scan->is_bounded)
        return hb_merit(&scan->rule, scan->node, left);
    return hb_bounded_merit(&scan->rule, scan->bounds,
                            hb_cut_direction(scan->directions[lane], cut), scan->node, left);
}

HB_SHARED hb_gain_line hb_scan_gain_line(const hb_tile_scan *scan)
{
    return scan->is_bounded ? hb_bounded_gain_line(&scan->rule, scan->bounds, scan->node)
                            : hb_node_gain_line(&scan->rule, scan->node);
}

#endif
