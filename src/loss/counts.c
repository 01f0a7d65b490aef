#include "loss/preparations.h"

#include "loss/formulas.h"
#include "loss/labels.h"

/* Poisson's labels keep their own scale while they look like counts, up to this size. */
static const double LARGEST_COUNT = 0x1p20;

static double is_positive(const hb_labels *labels, int64_t row, const void *context)
{
    (void)context;
    return hb_label_at(labels, row) > 0;
}

/* The two halves of a row's gradient at its baseline. */
static double pull_up(const hb_labels *labels, int64_t row, const void *power)
{
    return hb_label_at(labels, row) *
           hb_exp((1 - *(const double *)power) * hb_baseline_at(labels, row));
}

static double pull_down(const hb_labels *labels, int64_t row, const void *power)
{
    return hb_exp((2 - *(const double *)power) * hb_baseline_at(labels, row));
}

static hornbeam_status find_base_score(const hb_labels *labels, const hb_terms *terms, double power,
                                       double *score, hornbeam_error *error)
{
    double up = terms->centre;
    double down = 1;
    if (labels->rows->baseline != NULL) {
        HB_TRY(hb_mean_of(labels, pull_up, &power, &up, error));
        HB_TRY(hb_mean_of(labels, pull_down, &power, &down, error));
    }
    if (!isnormal(up / down))
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the baseline is out of range: under a log link it is the logarithm of a "
                       "mean, such as log(exposure)");
    *score = hb_log(up / down);
    return HORNBEAM_OK;
}

/* Labels are counted in multiples of the mean positive one. So a Hessian is about the number of
 * rows in which something happened, and regularisation means the same in any unit. */
static hornbeam_status start_output(const hb_labels *labels, double power, hb_objective *objective,
                                    hornbeam_error *error)
{
    hb_terms *terms = &objective->terms[labels->output];
    double share_positive = 0;
    HB_TRY(hb_mean_of(labels, NULL, NULL, &terms->centre, error));
    HB_TRY(hb_mean_of(labels, is_positive, NULL, &share_positive, error));
    if (!isnormal(terms->centre))
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the loss \"%s\" needs a positive label in some row, but all are zero",
                       objective->loss->name);
    const double typical = terms->centre / share_positive;
    const double scale = power == 1 && typical > 1 ? fmax(1, typical / LARGEST_COUNT) : typical;
    terms->log_scale = hb_log(scale);
    terms->inverse_scale = 1 / scale;
    return find_base_score(labels, terms, power, &objective->base_scores[labels->output], error);
}

static double power_of(const hb_objective *objective)
{
    const hb_loss *named = hb_loss_at(objective->settings.index);
    if (named == &hb_tweedie)
        return objective->settings.tweedie_power;
    return named == &hb_poisson ? 1 : 2;
}

hornbeam_status hb_check_counts(const hb_row_set *rows, const hb_objective *objective,
                                hornbeam_error *error)
{
    return hb_check_domain(rows, power_of(objective) == 2 ? HB_POSITIVE : HB_NOT_NEGATIVE, "loss",
                           objective->loss->name, error);
}

hornbeam_status hb_prepare_counts(const hb_row_set *rows, hb_reducer reducer,
                                  hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(hb_check_counts(rows, objective, error));
    HB_TRY(hb_objective_shape(objective, rows, rows->label_width, HB_LINK_EXP, error));
    for (int64_t output = 0; output < objective->n_outputs; output++) {
        const hb_labels labels = {rows, reducer, objective->settings.cancel, output};
        HB_TRY(start_output(&labels, power_of(objective), objective, error));
    }
    return HORNBEAM_OK;
}
