#include "boost/mixture.h"

#include "base/memory.h"

#ifdef HB_CUDA
#include "cuda/train/backend.h"
#endif

const hb_mixing_functions *hb_mixing_of(const hb_booster *booster)
{
#ifdef HB_CUDA
    if (booster->backend != NULL)
        return hb_cuda_mixing_of(booster->backend);
#endif
    (void)booster;
    return NULL;
}

hornbeam_status hb_metric_in_backend(const hb_booster *booster, int64_t set, double total_weight,
                                     const hb_metric *metric, double *value, hornbeam_error *error)
{
    hb_backend *backend = booster->backend;
    const hb_objective *objective = booster->objective;
    hb_exact_sum *sums = hb_allocate(hb_metric_n_sums(metric, objective), sizeof *sums);
    if (sums == NULL)
        return HB_OUT_OF_MEMORY(error, "a metric");
    const bool sweeps = metric->sweep != HB_NO_SWEEP;
    hornbeam_status status =
        sweeps ? backend->functions->sum_sweeps(backend, set, metric, sums, error)
               : backend->functions->sum_metric(backend, set, metric, sums, error);
    if (status == HORNBEAM_OK && sweeps)
        status = hb_average_sweeps(metric, objective, sums, value, error);
    else if (status == HORNBEAM_OK)
        *value = hb_metric_from_sums(metric, objective, sums, total_weight);
    hb_free(sums);
    return status;
}

/* Processes that share a fit must exchange the same sums, and some of them may have no GPU. */
bool hb_can_measure_mixture(const hb_mixture *mixture)
{
    bool is_possible = hb_mixing_of(mixture->boosters) != NULL &&
                       mixture->boosters->dataset->reducer.combine == NULL;
    for (int64_t index = 0; index < mixture->n_boosters; index++)
        is_possible &= hb_mixing_of(&mixture->boosters[index]) != NULL;
    for (int64_t index = 0; index < mixture->n_metrics; index++)
        is_possible &= !mixture->metrics[index]->is_users;
    return is_possible;
}

hornbeam_status hb_measure_mixture(const hb_mixture *mixture, double *values, hornbeam_error *error)
{
    const hb_booster *first = mixture->boosters;
    const hb_mixing_functions *mixing = hb_mixing_of(first);
    if (mixing == NULL)
        return HB_FAIL(error, HORNBEAM_UNSUPPORTED, "these scores are measured on the host");
    hb_mixed_set mixed = {0};
    for (const hb_booster *booster = first; booster < first + mixture->n_boosters; booster++) {
        const hb_ingredient ingredient = {.source = booster->backend,
                                          .set = mixture->set,
                                          .places = mixture->places,
                                          .is_fold = mixture->are_folds,
                                          .is_first = booster == first,
                                          .weight = booster->member.weight};
        HB_TRY(mixing->mix(first->backend, mixture->rows, &ingredient, &mixed, error));
    }
    for (int64_t index = 0; index < mixture->n_metrics; index++)
        HB_TRY(hb_metric_in_backend(first, mixed.set, mixed.total_weight, mixture->metrics[index],
                                    &values[index], error));
    return HORNBEAM_OK;
}

hornbeam_status hb_keep_mixture(const hb_booster *first, const hb_row_set *rows,
                                hornbeam_error *error)
{
    const hb_mixing_functions *mixing = hb_mixing_of(first);
    return mixing != NULL ? mixing->keep_mixture(first->backend, rows, error) : HORNBEAM_OK;
}

hornbeam_status hb_read_kept_mixture(const hb_booster *first, const hb_row_set *rows,
                                     double *scores, hornbeam_error *error)
{
    const hb_mixing_functions *mixing = hb_mixing_of(first);
    return mixing != NULL ? mixing->read_kept_mixture(first->backend, rows, scores, error)
                          : HORNBEAM_OK;
}
