/* The labels as the numbers that encoders average. */
#include "bin/encoder.h"

#include "base/memory.h"
#include "base/random.h"
#include "base/sum.h"

/* Whether a class counts towards a target. */
static bool is_counted(int64_t n_classes, int target, int64_t class)
{
    if (n_classes <= HB_MAX_TARGETS)
        return class == (n_classes == 2 ? 1 : target);
    return hb_random_key((uint64_t)target, (uint64_t) class) >> 63;
}

/* The chance that the baseline gives to the classes which count towards a target. */
static double expected_share(const double *scores, int64_t n_classes, int target)
{
    double highest = scores[0];
    for (int64_t class = 1; class < n_classes; class ++)
        highest = scores[class] > highest ? scores[class] : highest;
    double counted = 0;
    double total = 0;
    for (int64_t class = 0; class < n_classes; class ++) {
        const double odds = hb_exp(scores[class] - highest);
        counted += is_counted(n_classes, target, class) ? odds : 0;
        total += odds;
    }
    return counted / total;
}

static double target_of_row(const hb_row_set *rows, int64_t n_classes, int target, int64_t row)
{
    const int64_t width = rows->baseline_width;
    if (n_classes == 0)
        return rows->labels[row] - (width > 0 ? rows->baseline[row * width] : 0);
    const double outcome = is_counted(n_classes, target, (int64_t)rows->labels[row]);
    if (width == n_classes)
        return outcome - expected_share(&rows->baseline[row * width], n_classes, target);
    return outcome - (width == 1 ? hb_sigmoid(rows->baseline[row]) : 0);
}

/* Past HB_MAX_TARGETS, each target is the sum of all parts with random signs. */
static double stand_in_of_row(const hb_derivation *derivation, int64_t n_rows, int target,
                              int64_t row)
{
    const int64_t n_parts = derivation->n_stand_ins;
    if (n_parts <= HB_MAX_TARGETS)
        return derivation->stand_ins[target * n_rows + row];
    double sum = 0;
    for (int64_t part = 0; part < n_parts; part++)
        sum += (is_counted(n_parts, target, part) ? 1 : -1) *
               derivation->stand_ins[part * n_rows + row];
    return sum;
}

static hornbeam_status find_mean(const hb_row_set *rows, const uint8_t *is_fitted,
                                 const double *raw, double *mean, hornbeam_error *error)
{
    hb_exact_sum sums[2] = {0};
    for (int64_t row = 0; row < rows->n_rows; row++) {
        const double weight = hb_is_fitted(is_fitted, row) ? hb_row_weight(rows, row) : 0;
        hb_exact_sum_add(&sums[0], weight * raw[row]);
        hb_exact_sum_add(&sums[1], weight);
    }
    HB_TRY(hb_reduce_sums(rows->reducer, sums, 2, error));
    *mean = hb_exact_sum_value(&sums[0]) / hb_exact_sum_value(&sums[1]);
    return HORNBEAM_OK;
}

static hornbeam_status standardise(const hb_row_set *rows, const uint8_t *is_fitted,
                                   const double *raw, float *values, double *squares,
                                   hornbeam_error *error)
{
    double mean = 0;
    HB_TRY(find_mean(rows, is_fitted, raw, &mean, error));
    double reach = 0;
    for (int64_t row = 0; row < rows->n_rows; row++)
        if (hb_is_fitted(is_fitted, row) && fabs(raw[row] - mean) > reach)
            reach = fabs(raw[row] - mean);
    /* Positive doubles are ordered as their bits are. */
    int64_t bits = (int64_t)hb_double_bits(reach);
    HB_TRY(hb_reduce(rows->reducer, HB_REDUCE_MAXIMUM, &bits, 1, error));
    reach = hb_double_from_bits((uint64_t)bits);
    hb_exact_sum sum = {0};
    for (int64_t row = 0; row < rows->n_rows && reach > 0; row++) {
        values[row] = hb_is_fitted(is_fitted, row) ? (float)((raw[row] - mean) / reach) : 0;
        hb_exact_sum_add(&sum, hb_row_weight(rows, row) * values[row] * values[row]);
    }
    HB_TRY(hb_reduce_sums(rows->reducer, &sum, 1, error));
    *squares = hb_exact_sum_value(&sum);
    return HORNBEAM_OK;
}

hornbeam_status hb_targets_make(const hb_row_set *rows, const hb_derivation *derivation,
                                hb_targets *targets, hornbeam_error *error)
{
    const int64_t n_classes = derivation->n_classes;
    const int64_t n_parts = n_classes > 2 ? n_classes : hb_max(1, derivation->n_stand_ins);
    targets->width = (int)hb_min(n_parts, HB_MAX_TARGETS);
    targets->values = hb_allocate(rows->n_rows * targets->width, sizeof *targets->values);
    double *raw = hb_allocate(rows->n_rows, sizeof *raw);
    targets->n_fitted = 0;
    for (int64_t row = 0; row < rows->n_rows; row++)
        targets->n_fitted += hb_is_fitted(derivation->is_fitted, row);
    hornbeam_status status =
        targets->values != NULL && raw != NULL
            ? hb_reduce(rows->reducer, HB_REDUCE_SUM, &targets->n_fitted, 1, error)
            : HB_OUT_OF_MEMORY(error, "the targets of the encoders");
    for (int target = 0; status == HORNBEAM_OK && target < targets->width; target++) {
        for (int64_t row = 0; row < rows->n_rows; row++)
            raw[row] = derivation->stand_ins != NULL
                           ? stand_in_of_row(derivation, rows->n_rows, target, row)
                           : target_of_row(rows, n_classes, target, row);
        status =
            standardise(rows, derivation->is_fitted, raw, targets->values + target * rows->n_rows,
                        &targets->squares[target], error);
    }
    hb_free(raw);
    return status;
}
