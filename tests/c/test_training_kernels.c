/* Every training kernel that this machine can run, against the scalar one or a plainer loop. */
#include "base/memory.h"
#include "cpu/train/passes.h"

#include "support/suite.h"

static const hb_training_kernels *usable_kernels(int index)
{
    const hb_kernel *kernel = hb_training_kernel(index);
    return kernel != NULL && hb_kernel_refusal(kernel, NULL) == NULL ? kernel->functions : NULL;
}

/* Every length up to two of the widest vectors, then a few around `most`. */
static int next_length(int length, int most)
{
    return length == 130 ? most - 3 : length + 1;
}

static uint8_t *draw_bytes(int64_t count)
{
    uint8_t *bytes = hb_allocate_aligned(count, 1);
    for (int64_t index = 0; index < count; index++)
        bytes[index] = (uint8_t)random_below(256);
    return bytes;
}

/* After a few rows of an earlier run. */
static void check_gather(const hb_training_kernels *kernels, hb_run run, int n_tiles)
{
    static hb_gathered found;
    const int64_t stride = (int64_t)(n_tiles > 2 ? HB_GROUP_TILES : n_tiles) * HB_TILE_LANES;
    const int64_t first = hb_min(random_below(4), HB_CHUNK_ROWS - run.n_rows);
    memset(&found, 0, sizeof found);
    found.n_rows = first;
    kernels->gather(run, stride, n_tiles, &found);
    int n_wrong = found.n_rows != first + run.n_rows;
    for (int64_t place = first; place < first + run.n_rows; place++) {
        const uint16_t row = run.rows[place - first];
        n_wrong += found.gradients[place].gradient != run.gradients[row].gradient ||
                   found.gradients[place].hessian != run.gradients[row].hessian ||
                   found.row_numbers[place] != run.first_row + row;
        for (int64_t tile = 0; tile < n_tiles; tile++)
            n_wrong += memcmp(found.bins[tile][place],
                              run.bins + row * stride + tile * HB_TILE_LANES, HB_TILE_LANES) != 0;
    }
    ck_assert_int_eq(n_wrong, 0);
}

START_TEST(gather_copies_the_chosen_rows)
{
    enum { N_ROWS = 500, STRIDE = HB_GROUP_TILES * HB_TILE_LANES };
    uint16_t rows[HB_CHUNK_ROWS];
    hb_gradient gradients[N_ROWS];
    uint8_t *bins = draw_bytes((int64_t)N_ROWS * STRIDE);
    for (int row = 0; row < N_ROWS; row++)
        gradients[row] = (hb_gradient){(float)random_share(), (float)row};
    for (int length = 0; length <= HB_CHUNK_ROWS; length = next_length(length, HB_CHUNK_ROWS)) {
        for (int place = 0; place < length; place++)
            rows[place] = (uint16_t)random_below(N_ROWS);
        const hb_run run = {rows, bins, gradients, 70000, length};
        for (int kernel = 0; usable_kernels(kernel) != NULL; kernel++)
            for (int n_tiles = 1; n_tiles <= HB_GROUP_TILES; n_tiles++)
                check_gather(usable_kernels(kernel), run, n_tiles);
    }
    hb_free_aligned(bins);
}
END_TEST

/* Every width, stride and layout. The cells start with other rows' sums. */
START_TEST(passes_add_each_row_to_its_cells)
{
    enum { N_ROWS = HB_CHUNK_ROWS - 3 };
    static hb_gathered gathered;
    static hb_packed found[HB_TILE_CELLS], wanted[HB_TILE_CELLS], by_lane[HB_CELLS_BY_LANE];
    static uint16_t rows[HB_CHUNK_ROWS + HB_POSITIONS_SLACK];
    static hb_gradient gradients[N_ROWS];
    hb_packed values[N_ROWS];
    const int n_lanes = 1 + _i % HB_TILE_LANES, n_tiles = 1 << (_i / HB_TILE_LANES);
    const int64_t stride = (int64_t)n_tiles * HB_TILE_LANES, tile = n_tiles - 1;
    uint8_t *bins = draw_bytes(N_ROWS * stride);
    for (int row = 0; row < N_ROWS; row++) {
        rows[row] = (uint16_t)row;
        values[row] = random_below(1000);
    }
    const hb_run run = {rows, bins, gradients, 0, N_ROWS};
    const hb_run next[] = {{rows, bins, gradients, 0, 5}, {rows, bins, gradients, 0, 100}};
    gathered.n_rows = 0;
    hb_training_scalar.gather(run, stride, n_tiles, &gathered);
    for (int form = 0; form < 3; form++) {
        hb_passes passes = {
            form < 2 ? &gathered : NULL, &run, values,       N_ROWS, stride, n_tiles,
            .is_by_lane = form > 0,      next, LENGTH(next), 0};
        hb_add_to_tile(&passes, (int)tile, n_lanes, form > 0 ? by_lane : found);
        hb_move_lanes(hb_isa_in_use(), by_lane,
                      &(hb_tile){.n_columns = n_lanes, .n_bins = HB_MAX_BINS}, found);
        for (int64_t row = 0; row < N_ROWS; row++)
            for (int lane = 0; lane < n_lanes; lane++)
                wanted[bins[row * stride + tile * HB_TILE_LANES + lane] * HB_TILE_LANES + lane] +=
                    values[row];
        ck_assert(memcmp(found, wanted, sizeof found) == 0);
    }
    hb_free_aligned(bins);
}
END_TEST

/* The arrays have exactly the promised sizes, so that a sanitizer sees any overrun. */
static void check_partition(const hb_training_kernels *kernels, const uint16_t *rows, int n_rows,
                            const uint8_t *bins, const hb_bin_set *goes_left)
{
    enum { NEIGHBOURS = 40 };
    uint16_t *found = hb_allocate(n_rows + NEIGHBOURS, sizeof *found);
    uint16_t *wanted = hb_allocate(n_rows + NEIGHBOURS, sizeof *wanted);
    uint16_t *spare = hb_allocate(n_rows + HB_PARTITION_SLACK, sizeof *spare);
    int n_left = 0;
    for (int place = 0; place < n_rows; place++)
        if (hb_bin_set_has(goes_left, bins[rows[place]]))
            wanted[n_left++] = rows[place];
    for (int place = 0, next = n_left; place < n_rows; place++)
        if (!hb_bin_set_has(goes_left, bins[rows[place]]))
            wanted[next++] = rows[place];
    memcpy(found, rows, (size_t)n_rows * sizeof *rows);
    ck_assert_int_eq(kernels->partition(found, n_rows, bins, goes_left, spare), n_left);
    ck_assert(memcmp(found, wanted, (size_t)(n_rows + NEIGHBOURS) * sizeof *found) == 0);
    hb_free(found);
    hb_free(wanted);
    hb_free(spare);
}

START_TEST(partition_is_stable_and_leaves_the_next_node_alone)
{
    enum { MOST = HB_MAX_BLOCK_ROWS };
    static uint16_t rows[MOST];
    const double share_left = (const double[]){0, 0.05, 0.5, 1}[_i];
    uint8_t *bins = draw_bytes(MOST);
    for (int length = 1; length <= MOST; length = next_length(length, MOST)) {
        hb_bin_set goes_left = {{0}};
        for (int bin = 0; bin < HB_MAX_BINS; bin++)
            if (random_share() < share_left)
                hb_bin_set_add(&goes_left, bin);
        const int gap = random_below(2) ? 1 : MOST / length;
        for (int place = 0; place < length; place++)
            rows[place] = (uint16_t)(MOST - 1 - (length - 1 - place) * gap);
        for (int kernel = 0; usable_kernels(kernel) != NULL; kernel++)
            check_partition(usable_kernels(kernel), rows, length, bins, &goes_left);
    }
    hb_free_aligned(bins);
}
END_TEST

/* Rows of any density, with a hole; and out of order, as they are when a node is split again. */
START_TEST(partition_takes_any_rows)
{
    static uint16_t rows[HB_MAX_BLOCK_ROWS];
    const int n_in_block = 2000 + (int)random_below(HB_MAX_BLOCK_ROWS - 2000);
    const int hole = (int)random_below(n_in_block), width = _i % 2 * 1000;
    uint8_t *bins = draw_bytes(n_in_block);
    hb_bin_set goes_left = {{0}};
    for (int draw = 0; draw < HB_MAX_BINS / 2; draw++)
        hb_bin_set_add(&goes_left, (int)random_below(HB_MAX_BINS));
    int length = 0;
    for (int row = 0; row < n_in_block; row++)
        if (random_below(1 + _i) == 0 && (row < hole || row >= hole + width))
            rows[length++] = (uint16_t)row;
    for (int n_swaps = 0; n_swaps < 6; n_swaps++) {
        for (int kernel = 0; usable_kernels(kernel) != NULL; kernel++)
            check_partition(usable_kernels(kernel), rows, length, bins, &goes_left);
        const int64_t one = (int64_t)(n_swaps % 3) * (length - 1) / 2, other = random_below(length);
        const uint16_t row = rows[one];
        rows[one] = rows[other];
        rows[other] = row;
    }
    hb_free_aligned(bins);
}
END_TEST

/* The histogram of some rows whose sums nearly fill a cell, and a rule that rules some cuts out. */
static hb_tile_scan draw_scan(int n_bins, hb_packed *cells, hb_packed *counts)
{
    const int64_t n_rows = 1 + random_below(300);
    const int64_t largest = (1 << (random_below(2) ? 29 : 11)) / n_rows;
    const int lowest_bin = (int)random_below(2);
    const bool counts_rows = random_below(2);
    hb_tile_scan scan = {.cells = cells, .counts = counts_rows ? counts : NULL, .n_bins = n_bins};
    memset(cells, 0, HB_TILE_CELLS * sizeof *cells);
    memset(counts, 0, HB_TILE_CELLS * sizeof *counts);
    for (int64_t row = 0; row < n_rows; row++) {
        const hb_packed value = hb_cell_pack((int32_t)(random_below(3 * largest) - largest),
                                             (int32_t)random_below(largest));
        scan.node.sum += value;
        scan.node.count += counts_rows;
        for (int lane = 0; lane < HB_TILE_LANES; lane++) {
            const int64_t bin = lowest_bin + random_below(n_bins - lowest_bin);
            cells[bin * HB_TILE_LANES + lane] += value;
            counts[bin * HB_TILE_LANES + lane]++;
        }
    }
    scan.rule = (hb_split_rule){
        .l2 = (int32_t)(random_below(2) * largest),
        .min_hessian = (int32_t)(1 + random_below(2) * random_below(largest * n_rows / 3)),
        .min_count = counts_rows ? (int32_t)(2 + random_below(20)) : 0,
        .l1 = (float)(random_below(2) * largest),
    };
    return scan;
}

START_TEST(scans_give_the_scalar_kernels_bits)
{
    static _Alignas(HB_CACHE_LINE) hb_packed cells[2][HB_TILE_CELLS];
    static float gains[2][2 * HB_TILE_CELLS];
    int n_lanes_with_a_cut = 0;
    for (int trial = 0; trial < 1024; trial++) {
        const hb_tile_scan scan = draw_scan(2 + 2 * (trial % 128), cells[0], cells[1]);
        hb_lane_cuts best[2];
        hb_training_scalar.scan(&scan, &best[0]);
        n_lanes_with_a_cut += best[0].merits[0] >= 0;
        for (int kernel = 1; usable_kernels(kernel) != NULL; kernel++) {
            usable_kernels(kernel)->scan(&scan, &best[1]);
            for (int lane = 0; lane < HB_TILE_LANES; lane++)
                if (best[0].merits[lane] != best[1].merits[lane] ||
                    (best[0].merits[lane] >= 0 && best[0].cuts[lane] != best[1].cuts[lane]))
                    ck_abort_msg("kernel %d differs in trial %d, lane %d", kernel, trial, lane);
            hb_training_scalar.add_gains(&scan, gains[0]);
            usable_kernels(kernel)->add_gains(&scan, gains[1]);
            ck_assert(memcmp((void *)gains[0], (void *)gains[1], sizeof gains[0]) == 0);
        }
    }
    ck_assert_int_gt(n_lanes_with_a_cut, 512);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, gather_copies_the_chosen_rows);
    tcase_add_loop_test(tests, passes_add_each_row_to_its_cells, 0, 3 * HB_TILE_LANES);
    tcase_add_loop_test(tests, partition_is_stable_and_leaves_the_next_node_alone, 0, 4);
    tcase_add_loop_test(tests, partition_takes_any_rows, 0, 24);
    tcase_add_test(tests, scans_give_the_scalar_kernels_bits);
}
