/* The reference that the vector kernels must match, bit for bit. */
#include "cpu/train/kernels.h"

static void gather(hb_run run, int64_t stride, int n_tiles, hb_gathered *into)
{
    hb_finish_gather(run, 0, stride, n_tiles, into);
}

/* Advances `left`, which includes the missing bin, past one more bin, and gives that cut's merit
 * with missing values on the right and on the left. */
static void next_merits(const hb_tile_scan *scan, int bin, int lane, hb_totals *left,
                        float merits[2])
{
    left->sum += hb_scan_bin(scan, bin, lane).sum;
    left->count += hb_scan_bin(scan, bin, lane).count;
    const hb_totals missing = hb_scan_bin(scan, HB_MISSING_BIN, lane);
    merits[1] = hb_scan_merit(scan, bin, lane, *left);
    merits[0] = missing.sum == 0 && missing.count == 0
                    ? merits[1]
                    : hb_scan_merit(scan, bin, lane, hb_totals_minus(*left, missing));
}

static void scan_tile(const hb_tile_scan *scan, hb_lane_cuts *best)
{
    for (int lane = 0; lane < HB_TILE_LANES; lane++) {
        hb_totals left = {0, 0};
        best->merits[lane] = -1;
        best->cuts[lane] = 0;
        for (int bin = 0; bin < scan->n_bins; bin++) {
            float merits[2];
            next_merits(scan, bin, lane, &left, merits);
            const float merit = merits[0] > merits[1] ? merits[0] : merits[1];
            if (merit > best->merits[lane]) {
                best->merits[lane] = merit;
                best->cuts[lane] = bin;
            }
        }
    }
}

static void add_gains(const hb_tile_scan *scan, float *gains)
{
    const hb_gain_line line = hb_scan_gain_line(scan);
    for (int lane = 0; lane < HB_TILE_LANES; lane++) {
        hb_totals left = {0, 0};
        for (int bin = 0; bin < scan->n_bins; bin++) {
            float merits[2];
            next_merits(scan, bin, lane, &left, merits);
            for (int side = 0; side < 2; side++)
                if (merits[side] >= 0)
                    gains[(side * scan->n_bins + bin) * HB_TILE_LANES + lane] +=
                        merits[side] * (float)line.slope + (float)line.offset;
        }
    }
}

static void add_moments(const hb_gradient *gradients, const uint16_t *rows, int n_rows,
                        hb_gradient factors, hb_moments *moments)
{
    hb_finish_moments(gradients, rows, 0, n_rows, factors, moments);
}

static void sum_cuts(const hb_tile_scan *scan, const hb_noise *noise, hb_lane_sums *sums)
{
    for (int lane = 0; lane < HB_TILE_LANES; lane++) {
        hb_cut_sums found = {-1, 0, 0};
        for (int is_missing_left = 0; is_missing_left < 2; is_missing_left++) {
            hb_totals left = {0, 0};
            float before = -1;
            for (int bin = !is_missing_left; bin < scan->n_bins; bin++) {
                left.sum += hb_scan_bin(scan, bin, lane).sum;
                left.count += hb_scan_bin(scan, bin, lane).count;
                const float position = hb_cut_position(&scan->rule, scan->node, left);
                hb_cut_sums_add(&found, noise, scan->node, left, position, before);
                before = position;
            }
        }
        sums->strongest[lane] = found.strongest;
        sums->n_steps[lane] = found.n_steps;
        sums->crossings[lane] = found.crossings;
    }
}

static int partition(uint16_t *rows, int n_rows, const uint8_t *bins, const hb_bin_set *goes_left,
                     uint16_t *spare)
{
    return hb_finish_partition(rows, 0, n_rows, 0, bins, goes_left, spare);
}

const hb_training_kernels hb_training_scalar = {gather,      scan_tile, add_gains,
                                                add_moments, sum_cuts,  partition};
