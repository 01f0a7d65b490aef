/* Folds and derived features, against brute force. */
#include "base/memory.h"
#include "bin/encoder.h"
#include "support/suite.h"

#include <stdlib.h>

enum { N_ROWS = 2200, N_COLUMNS = 4, N_SHOPS = 300 };
enum { SHOP, TOWN, PLAN, NOISE };

/* Loop tests run over every subset of these. */
enum { GROUPS = 1, TIMES = 2, WEIGHTS = 4, SPARSE = 8, N_VARIANTS = 16 };

static struct {
    double cells[N_ROWS][N_COLUMNS];
    double labels[N_ROWS], weights[N_ROWS];
    int64_t groups[N_ROWS], times[N_ROWS];
    uint8_t is_fitted[N_ROWS];
    int32_t offsets[N_ROWS + 1], indices[N_ROWS * N_COLUMNS];
    double stored[N_ROWS * N_COLUMNS];
    hornbeam_table *table;
    hornbeam_dataset base;
} sample;

static const hb_binning_job ONE_THREAD = {.n_threads = 1};
static const hb_combination SHOP_AND_TOWN = {{SHOP, TOWN}, 2};
static const int64_t CATEGORICAL[] = {SHOP, TOWN, PLAN};
static const hb_dataset_settings SETTINGS = {
    .max_bins = 255, .categorical = CATEGORICAL, .n_categorical = LENGTH(CATEGORICAL)};

static void draw_rows(int64_t n_classes)
{
    for (int row = 0; row < N_ROWS; row++) {
        double *cells = sample.cells[row];
        const int64_t shop = random_below(N_SHOPS);
        cells[SHOP] = row % 50 == 0 ? NAN : (double)shop;
        cells[TOWN] = (double)random_below(12);
        cells[PLAN] = (double)random_below(10);
        cells[NOISE] = random_share();
        sample.labels[row] = n_classes == 0 ? (double)(shop % 7) + 3 * random_share()
                                            : (double)((shop + (row % 4 == 0)) % n_classes);
        sample.weights[row] = 0.2 + random_share();
        sample.groups[row] = INT64_MAX - (row % 2 == 0 ? shop / 3 : random_below(100));
        sample.times[row] = INT64_MIN + random_below(400);
        sample.is_fitted[row] = random_share() < 0.8;
    }
}

static void add_sparse_cells(void)
{
    int32_t n_stored = 0;
    for (int row = 0; row < N_ROWS; sample.offsets[++row] = n_stored)
        for (int column = 0; column < N_COLUMNS; column++) {
            sample.indices[n_stored] = column;
            sample.stored[n_stored] = sample.cells[row][column];
            n_stored += sample.cells[row][column] != 0;
        }
    ASSERT_OK(hornbeam_table_add_csr(sample.table, N_COLUMNS, n_stored, sample.offsets,
                                     sample.indices, HORNBEAM_INT32, sample.stored,
                                     HORNBEAM_FLOAT64, &error));
}

static void set_field(bool is_wanted, const char *field, const void *values, hornbeam_type type)
{
    if (is_wanted)
        ASSERT_OK(hornbeam_table_set_field(sample.table, field, values, type, 1, &error));
}

static void open_sample(int variant)
{
    ASSERT_OK(hornbeam_table_create(N_ROWS, &sample.table, &error));
    if (variant & SPARSE)
        add_sparse_cells();
    else
        ASSERT_OK(hornbeam_table_add_dense(sample.table, sample.cells, HORNBEAM_FLOAT64, N_COLUMNS,
                                           sizeof sample.cells[0], sizeof(double), &error));
    set_field(true, "label", sample.labels, HORNBEAM_FLOAT64);
    set_field(variant & WEIGHTS, "weight", sample.weights, HORNBEAM_FLOAT64);
    set_field(variant & GROUPS, "group", sample.groups, HORNBEAM_INT64);
    set_field(variant & TIMES, "time", sample.times, HORNBEAM_INT64);
    ASSERT_OK(hb_dataset_build(sample.table, &SETTINGS, &ONE_THREAD, &sample.base, &error));
}

static void close_sample(void)
{
    hb_dataset_release(&sample.base);
    hornbeam_table_free(sample.table);
}

static hb_derivation derivation_for(int64_t n_classes)
{
    return (hb_derivation){n_classes, sample.is_fitted, 3, &SHOP_AND_TOWN, .n_combinations = 1};
}

static hornbeam_dataset *derive(int64_t n_classes, const hb_binning_job *job)
{
    const hb_derivation derivation = derivation_for(n_classes);
    hornbeam_dataset *derived = NULL;
    ASSERT_OK(hb_dataset_derive(&sample.base, &derivation, job, &derived, &error));
    ck_assert_ptr_nonnull(derived);
    return derived;
}

static int bin_of(const hb_binning *binning, const hb_row_set *rows, int64_t feature, int64_t row)
{
    const int64_t column = binning->column_of_feature[feature];
    const hb_row_block *block = &rows->blocks[row / rows->blocks->stride];
    row %= block->stride;
    if (column < 0)
        return -1;
    if (!rows->is_sparse)
        return block->by_column[column * block->stride + row];
    for (int64_t entry = 0; entry < block->n_entries; entry++)
        if (block->entries[entry] >> 8 == hb_entry(column, row, 0) >> 8)
            return (uint8_t)block->entries[entry];
    return binning->cuts[feature].unstored_bin;
}

static void divide(int64_t n_classes, uint8_t *folds)
{
    const hb_fold_plan plan = {5, n_classes, sample.is_fitted, 3};
    int n_used = 0;
    ASSERT_OK(hb_folds(&sample.base.rows, &plan, folds, &n_used, &error));
    ck_assert_int_eq(n_used, 5);
}

START_TEST(folds_share_out_each_class)
{
    draw_rows(3);
    open_sample(0);
    uint8_t folds[N_ROWS];
    divide(3, folds);
    int counts[3][5] = {0};
    for (int row = 0; row < N_ROWS; row++)
        if (sample.is_fitted[row])
            counts[(int)sample.labels[row]][folds[row]]++;
        else
            ck_assert_int_eq(folds[row], HB_NO_FOLD);
    for (int label = 0; label < 3; label++)
        for (int fold = 1; fold < 5; fold++)
            ck_assert_int_le(abs(counts[label][fold] - counts[label][0]), 1);
    close_sample();
}
END_TEST

START_TEST(folds_respect_groups_and_times)
{
    draw_rows(0);
    open_sample(_i);
    uint8_t folds[N_ROWS];
    divide(0, folds);
    int sizes[HB_NO_FOLD + 1] = {0}, n_faults = 0;
    for (int row = 0; row < N_ROWS; row++) {
        sizes[folds[row]]++;
        for (int other = 0; other < N_ROWS && sample.is_fitted[row]; other++) {
            if (sample.is_fitted[other] && (_i & GROUPS))
                n_faults +=
                    sample.groups[row] == sample.groups[other] && folds[row] != folds[other];
            if (sample.is_fitted[other] && _i == TIMES)
                n_faults += sample.times[row] <= sample.times[other] && folds[row] > folds[other];
        }
    }
    ck_assert_int_eq(n_faults, 0);
    for (int fold = 0; fold < 5; fold++)
        ck_assert_int_le(abs(sizes[fold] - (N_ROWS - sizes[HB_NO_FOLD]) / 5), 25);
    close_sample();
}
END_TEST

static bool may_inform(int variant, int other, int row)
{
    const double shop = sample.cells[row][SHOP], other_shop = sample.cells[other][SHOP];
    return other != row && sample.is_fitted[other] &&
           (shop == other_shop || (isnan(shop) && isnan(other_shop))) &&
           (!(variant & GROUPS) || sample.groups[other] != sample.groups[row]) &&
           (!(variant & TIMES) || sample.times[other] < sample.times[row]);
}

static double mean_label(void)
{
    double sum = 0, total = 0;
    for (int row = 0; row < N_ROWS; row++) {
        const double weight = sample.is_fitted[row] * hb_row_weight(&sample.base.rows, row);
        sum += weight * sample.labels[row];
        total += weight;
    }
    return sum / total;
}

/* The first two derived features are the shop's count and its statistic. */
START_TEST(fitted_rows_learn_only_from_the_rows_allowed)
{
    draw_rows(0);
    open_sample(_i);
    hornbeam_dataset *derived = derive(0, &ONE_THREAD);
    const hb_cuts *cuts = derived->binning.cuts + N_COLUMNS;
    uint8_t folds[N_ROWS];
    divide(0, folds);
    const double mean = mean_label();
    for (int row = 0; row < N_ROWS; row += 3) {
        if (!sample.is_fitted[row])
            continue;
        double count = 0, sum = 0;
        for (int other = 0; other < N_ROWS; other++) {
            count += may_inform(_i, other, row);
            if (may_inform(_i, other, row) && ((_i & TIMES) || folds[other] != folds[row]))
                sum += hb_row_weight(&sample.base.rows, other) * (sample.labels[other] - mean);
        }
        ck_assert_int_eq(bin_of(&derived->binning, &derived->rows, N_COLUMNS, row),
                         hb_cuts_bin(cuts, count));
        const int side = bin_of(&derived->binning, &derived->rows, N_COLUMNS + 1, row) -
                         hb_cuts_bin(cuts + 1, 0);
        ck_assert(side == 0 ? fabs(sum) < 4 : side * sum > 0);
    }
    hb_derived_dataset_free(derived);
    close_sample();
}
END_TEST

START_TEST(other_rows_get_what_new_rows_will)
{
    const int64_t n_classes = (int64_t[]){0, 2, 3, 40}[_i % 3 + (_i == SPARSE)];
    draw_rows(n_classes);
    open_sample(_i);
    hornbeam_dataset *derived = derive(n_classes, &ONE_THREAD);
    const hb_binning *binning = &derived->binning;
    ck_assert_int_le(binning->n_features, N_COLUMNS + 4 * (1 + HB_MAX_TARGETS));
    ck_assert(!binning->cuts[SHOP].can_split && binning->cuts[TOWN].can_split);
    hb_row_set fresh;
    ASSERT_OK(hb_dataset_bin_like(derived, sample.table, &ONE_THREAD, false, &fresh, &error));
    for (int64_t feature = 0; feature < binning->n_features; feature++) {
        ck_assert_int_eq(binning->cuts[feature].origin,
                         hb_schema_feature(derived->schema, feature).columns[0]);
        ck_assert(binning->cuts[feature].is_tested == (feature < N_COLUMNS));
        for (int row = 0; row < N_ROWS; row += 17)
            if (feature < N_COLUMNS || !sample.is_fitted[row])
                ck_assert_int_eq(bin_of(binning, &derived->rows, feature, row),
                                 bin_of(binning, &fresh, feature, row));
    }
    hb_row_set_release(&fresh);
    hb_derived_dataset_free(derived);
    close_sample();
}
END_TEST

START_TEST(held_out_labels_and_threads_change_nothing)
{
    draw_rows(0);
    open_sample(_i);
    hornbeam_dataset *first = derive(0, &ONE_THREAD);
    for (int row = 0; row < N_ROWS; row++)
        sample.base.rows.labels[row] += sample.is_fitted[row] ? 0 : 1e6;
    hornbeam_dataset *second = derive(0, &(hb_binning_job){.n_threads = 3});
    ck_assert_int_eq(first->binning.n_features, second->binning.n_features);
    int n_different = 0;
    for (int64_t feature = 0; feature < first->binning.n_features; feature++)
        for (int row = 0; row < N_ROWS; row++)
            n_different += bin_of(&first->binning, &first->rows, feature, row) !=
                           bin_of(&second->binning, &second->rows, feature, row);
    ck_assert_int_eq(n_different, 0);
    hb_derived_dataset_free(first);
    hb_derived_dataset_free(second);
    close_sample();
}
END_TEST

START_TEST(combinations_are_found_only_where_they_are)
{
    draw_rows(0);
    open_sample(_i);
    ck_assert(hb_has_combinations(&sample.base));
    double residuals[N_ROWS];
    hb_combination chosen[8];
    int64_t n_chosen = -1;
    for (int row = 0; row < N_ROWS; row++)
        residuals[row] = row % 9 == 0 ? NAN : 1e90 * random_share();
    ASSERT_OK(
        hb_choose_combinations(&sample.base, residuals, &ONE_THREAD, 8, chosen, &n_chosen, &error));
    ck_assert_int_eq(n_chosen, 0);
    for (int row = 0; row < N_ROWS; row++)
        residuals[row] += 1e90 * fmod(sample.cells[row][TOWN] + sample.cells[row][PLAN], 2);
    ASSERT_OK(
        hb_choose_combinations(&sample.base, residuals, &ONE_THREAD, 8, chosen, &n_chosen, &error));
    /* All three columns together are the only other way to see it. */
    ck_assert(n_chosen == 1 || (n_chosen == 2 && chosen[1].n_columns == 3));
    ck_assert_mem_eq(chosen, &((hb_combination){{TOWN, PLAN}, 2}), sizeof *chosen);
    close_sample();
}
END_TEST

static hornbeam_status build_choose_and_derive(const hb_binning_job *job)
{
    const hb_derivation derivation = derivation_for(0);
    hornbeam_dataset base, *derived = NULL;
    hb_combination chosen[2];
    int64_t n_chosen = 0;
    hornbeam_status status = hb_dataset_build(sample.table, &SETTINGS, &ONE_THREAD, &base, &error);
    if (status == HORNBEAM_OK)
        status =
            hb_choose_combinations(&base, sample.labels, &ONE_THREAD, 2, chosen, &n_chosen, &error);
    if (status == HORNBEAM_OK)
        status = hb_dataset_derive(&base, &derivation, job, &derived, &error);
    ck_assert((derived != NULL) == (status == HORNBEAM_OK));
    hb_derived_dataset_free(derived);
    hb_dataset_release(&base);
    return status;
}

static int always(void *context)
{
    (void)context;
    return 1;
}

START_TEST(failures_are_clean)
{
    draw_rows(0);
    for (int row = 0; row < N_ROWS; row += 20)
        sample.cells[row][PLAN] = 100 + row;
    open_sample(_i == 0 ? GROUPS | TIMES : SPARSE);
    const hb_binning_job cancelled = {.n_threads = 1, .cancel = {always, NULL}};
    ck_assert_int_eq(build_choose_and_derive(&cancelled), HORNBEAM_CANCELLED);
    bool has_failed = true;
    for (int64_t n_allowed = 0; has_failed; n_allowed++) {
        hb_fail_allocation_after(n_allowed);
        const hornbeam_status status = build_choose_and_derive(&ONE_THREAD);
        has_failed = hb_fail_allocation_after(-1) < 0;
        ck_assert_int_eq(status, has_failed ? HORNBEAM_OUT_OF_MEMORY : HORNBEAM_OK);
    }
    close_sample();
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, folds_share_out_each_class);
    tcase_add_loop_test(tests, folds_respect_groups_and_times, 0, WEIGHTS);
    tcase_add_loop_test(tests, fitted_rows_learn_only_from_the_rows_allowed, 0, N_VARIANTS);
    tcase_add_loop_test(tests, other_rows_get_what_new_rows_will, 0, N_VARIANTS);
    tcase_add_loop_test(tests, held_out_labels_and_threads_change_nothing, 0, SPARSE);
    tcase_add_loop_test(tests, combinations_are_found_only_where_they_are, 0, TIMES);
    tcase_add_loop_test(tests, failures_are_clean, 0, 2);
}
