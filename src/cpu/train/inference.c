/* From a node's rows and a tile's histogram to the p-values of its columns. */
#include "cpu/train/state.h"

#include "base/vectorise.h"

enum { SUMS_PER_NODE = sizeof(hb_moments) / sizeof(int64_t) };

typedef struct search_list {
    const hb_search *searches;
    int64_t n_searches;
} search_list;

static void sum_block_moments(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                              const void *context)
{
    const search_list *list = context;
    for (int64_t index = 0; index < list->n_searches; index++) {
        const hb_search *search = &list->searches[index];
        const hb_range range = state->ranges[search->node];
        if (search->columns != NULL)
            cpu->kernels->add_moments(hb_tree_gradients(cpu, state), state->rows + range.begin,
                                      range.end - range.begin,
                                      hb_residual_factors(search->totals, cpu->tree.rounding.scale),
                                      (hb_moments *)worker->sums + index);
    }
}

hornbeam_status hb_measure_noise(hb_cpu *cpu, const hb_search *searches, int64_t n_searches,
                                 hb_noise *noises, hornbeam_error *error)
{
    int64_t n_rows = 0;
    for (int64_t index = 0; index < n_searches; index++)
        n_rows += hb_count_node_rows(cpu, searches[index].node);
    hb_moments moments[HB_MAX_SLOTS];
    const search_list list = {searches, n_searches};
    const hb_block_loop loop = {0, sum_block_moments, &list, n_rows < HB_BRIEF_ROWS,
                                .n_sums = n_searches * SUMS_PER_NODE};
    HB_TRY(hb_for_blocks(cpu, loop, moments, error));
    for (int64_t index = 0; index < n_searches; index++)
        if (searches[index].columns != NULL)
            noises[index] = hb_node_noise(searches[index].totals, &moments[index]);
    return HORNBEAM_OK;
}

HB_SHARED void judge_cuts_loop(const hb_tile_scan *scan, const hb_noise *shared,
                               const hb_lane_sums *restrict sums, float *restrict log_p)
{
    const hb_noise noise = *shared;
    const float hessian = (float)hb_cell_hessian(scan->node.sum);
    const hb_packed *restrict missing = scan->cells;
#pragma omp simd simdlen(HB_TILE_LANES)
    for (int lane = 0; lane < HB_TILE_LANES; lane++)
        log_p[lane] = hb_ordered_log_p(
            &noise,
            (hb_cut_sums){sums->strongest[lane], sums->n_steps[lane], sums->crossings[lane]},
            (float)hb_cell_hessian(missing[lane]) / hessian);
}
HB_VECTORISE(judge_cuts,
             (const hb_tile_scan *scan, const hb_noise *noise, const hb_lane_sums *sums,
              float *log_p),
             (scan, noise, sums, log_p));

static float test_levels(const hb_tile_scan *scan, const hb_noise *noise, int lane, int n_bins)
{
    hb_level_sums sums = {0};
    for (int bin = 0; bin < n_bins; bin++)
        hb_level_sums_add(&sums, noise, scan->node, hb_scan_bin(scan, bin, lane).sum);
    return hb_levels_log_p(noise, &sums);
}

void hb_test_tile(const hb_cpu *cpu, const hb_search *search, const hb_noise *noise, int64_t index,
                  hb_histogram histogram, float *log_p)
{
    const hb_tile *tile = &cpu->binning->tiles[index];
    const hb_tile_scan scan = hb_tile_scan_of(cpu, search, tile, histogram);
    const unsigned numbers = hb_numeric_lanes(cpu, tile, search->columns[index]);
    float of_lanes[HB_TILE_LANES] = {0};
    if (numbers != 0) {
        hb_lane_sums sums;
        cpu->kernels->sum_cuts(&scan, noise, &sums);
        judge_cuts[cpu->isa](&scan, noise, &sums, of_lanes);
    }
    for (unsigned rest = search->columns[index]; rest != 0; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        const int32_t column = tile->first_column + lane;
        log_p[column] =
            (numbers >> lane) & 1
                ? of_lanes[lane]
                : test_levels(&scan, noise, lane, cpu->binning->columns[column].cuts->n_bins);
    }
}
