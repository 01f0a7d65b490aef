#include "tree/sampling.h"

#include "tree/precision.h"

/* For a given number of rows, a sum has the least variance when each row's chance is in proportion
 * to its size, up to 1 (Ibragimov and Gusev 2019, "Minimal variance sampling in stochastic gradient
 * boosting"). Each class is tried as the largest whose rows are not all drawn. */
static float chance_per_size(const int64_t *counts, double share)
{
    double n_above = 0;
    for (uint32_t size_class = 1; size_class < HB_SIZE_CLASSES; size_class++)
        n_above += (double)counts[size_class];
    const double n_wanted = share * n_above;
    double total_size = 0;
    double chance = 0x1p100;
    for (uint32_t size_class = 1; size_class < HB_SIZE_CLASSES; size_class++) {
        if (counts[size_class] == 0)
            continue;
        n_above -= (double)counts[size_class];
        total_size += (double)counts[size_class] * hb_class_size(size_class);
        const double tried = (n_wanted - n_above) / total_size;
        if (tried > 0 && tried * hb_class_size(size_class) <= 1)
            chance = tried;
    }
    return (float)fmax(0x1p-100, fmin(0x1p100, chance));
}

/* A row's number of copies is Poisson, which needs no knowledge of the other rows. */
static void set_limits(double mean, uint32_t *limits)
{
    double chance = hb_exp(-mean);
    double at_most = 0;
    for (int n_copies = 0; n_copies < HB_MAX_COPIES; n_copies++) {
        at_most += chance;
        limits[n_copies] = (uint32_t)(fmin(1, at_most) * UINT32_MAX);
        chance *= mean / (n_copies + 1);
    }
}

hornbeam_status hb_sample_rows(hb_backend *backend, const hb_tree_settings *settings,
                               uint64_t round_key, int64_t n_outputs, int64_t n_rows,
                               hb_fine_sum *sums, hb_gradient *scales, hornbeam_error *error)
{
    if (!hb_weighs_rows(settings))
        return HORNBEAM_OK;
    HB_TRY(hb_scale_gradients(backend, n_outputs, n_rows, settings->l2, sums, scales, error));
    hb_row_draw draw = {
        .key = hb_random_key(hb_random_key(round_key, HB_COUNTER_OF_ROWS), HB_DRAW_ROWS)};
    if (settings->sampling == HB_BOOTSTRAP) {
        set_limits(settings->subsample, draw.limits);
    } else {
        int64_t counts[HB_SIZE_CLASSES];
        HB_TRY(backend->functions->count_sizes(backend, scales, counts, error));
        draw.chance_per_size = chance_per_size(counts, settings->subsample);
    }
    return backend->functions->weigh_rows(backend, &draw, scales, sums, error);
}
