#include "loss/preparations.h"

#include "base/limits.h"
#include "base/memory.h"
#include "loss/formulas.h"
#include "loss/labels.h"

#include <stdio.h>

/* Shares that were rounded to a few digits still count as adding up to 1. */
static const double SUM_TOLERANCE = 2e-3;
/* In fixed point: the weights have mean 1, so their sum is below 2^30. */
static const double WEIGHT_SCALE = 0x1p32;

static hornbeam_status check_shares(const hb_row_set *rows, const hb_objective *objective,
                                    hornbeam_error *error)
{
    for (int64_t place = 0; place < rows->n_rows * rows->label_width; place++)
        if (rows->labels[place] < 0 || rows->labels[place] > 1)
            return hb_refuse_label(rows, place, "loss", objective->loss->name,
                                   "0, 1, or a probability between them", error);
    return HORNBEAM_OK;
}

static hornbeam_status check_classes(const hb_row_set *rows, const hb_objective *objective,
                                     int64_t n_classes, hornbeam_error *error)
{
    char needs[80];
    (void)snprintf(needs, sizeof needs, "a class's number, from 0 to %" PRId64, n_classes - 1);
    for (int64_t row = 0; row < rows->n_rows; row++) {
        const double label = rows->labels[row];
        if (label < 0 || label >= (double)n_classes || label != (double)(int64_t)label)
            return hb_refuse_label(rows, row, "loss", objective->loss->name, needs, error);
    }
    return HORNBEAM_OK;
}

/* The first row whose shares do not add up to 1, or else the number of rows. */
static int64_t first_unshared_row(const hb_row_set *rows)
{
    for (int64_t row = 0; row < rows->n_rows; row++) {
        double total = 0;
        for (int64_t part = 0; part < rows->label_width; part++)
            total += rows->labels[part * rows->n_rows + row];
        if (fabs(total - 1) > SUM_TOLERANCE * (double)rows->label_width / 2)
            return row;
    }
    return rows->n_rows;
}

hornbeam_status hb_check_answers(const hb_row_set *rows, const hb_objective *objective,
                                 hornbeam_error *error)
{
    if (rows->label_width < objective->n_outputs)
        return check_classes(rows, objective, objective->n_outputs, error);
    HB_TRY(check_shares(rows, objective, error));
    const int64_t row =
        objective->link == HB_LINK_SOFTMAX ? first_unshared_row(rows) : rows->n_rows;
    if (row < rows->n_rows)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the labels of row %" PRId64 " do not add up to 1, as those of the training "
                       "rows do",
                       hb_row_set_table_row(rows, row));
    return HORNBEAM_OK;
}

/* One label is a class's number, or if none is above 1, the probability of the second class.
 * Several are the probabilities of exclusive classes if they have fractions and always add up to 1;
 * otherwise each is a question of its own. */
static hornbeam_status choose_shape(const hb_row_set *rows, hb_reducer reducer,
                                    hb_objective *objective, hornbeam_error *error)
{
    enum { LARGEST, HAS_FRACTION, IS_UNSHARED, N_FACTS };
    int64_t facts[N_FACTS] = {hb_max(1, objective->settings.fewest_classes - 1), 0,
                              first_unshared_row(rows) < rows->n_rows};
    for (int64_t place = 0; place < rows->n_rows * rows->label_width; place++) {
        const double label = rows->labels[place];
        /* A label out of range must not shape the model, or its row would not be named. */
        const int64_t whole = label >= 0 && label < HB_MAX_OUTPUTS ? (int64_t)label : 0;
        facts[LARGEST] = hb_max(facts[LARGEST], whole);
        facts[HAS_FRACTION] |= label != (double)whole;
    }
    HB_TRY(hb_reduce(reducer, HB_REDUCE_MAXIMUM, facts, N_FACTS, error));
    const bool is_wide = rows->label_width > 1;
    const bool is_softmax =
        is_wide ? facts[HAS_FRACTION] && !facts[IS_UNSHARED] : facts[LARGEST] > 1;
    objective->n_classes = is_wide || facts[HAS_FRACTION] ? 0 : facts[LARGEST] + 1;
    return hb_objective_shape(objective, rows,
                              is_softmax && !is_wide ? facts[LARGEST] + 1 : rows->label_width,
                              is_softmax ? HB_LINK_SOFTMAX : HB_LINK_SIGMOID, error);
}

int64_t hb_n_answers(const hb_objective *objective)
{
    return objective->n_outputs * (objective->link == HB_LINK_SIGMOID ? 2 : 1);
}

static int64_t fixed_weight(double weight, double share)
{
    return hb_max(share > 0, (int64_t)(weight * share * WEIGHT_SCALE));
}

hornbeam_status hb_weigh_answers(const hb_objective *objective, const hb_row_set *rows,
                                 hb_reducer reducer, int64_t *weights, hornbeam_error *error)
{
    for (int64_t part = 0; part < rows->label_width; part++)
        for (int64_t row = 0; row < rows->n_rows; row++) {
            const double label = rows->labels[part * rows->n_rows + row];
            const double weight = hb_row_weight(rows, row);
            if (objective->link == HB_LINK_SIGMOID) {
                weights[2 * part] += fixed_weight(weight, 1 - label);
                weights[2 * part + 1] += fixed_weight(weight, label);
            } else if (rows->label_width > 1) {
                weights[part] += fixed_weight(weight, label);
            } else {
                weights[(int64_t)label] += fixed_weight(weight, 1);
            }
        }
    return hb_reduce(reducer, HB_REDUCE_SUM, weights, hb_n_answers(objective), error);
}

static hornbeam_status start_from_priors(const hb_row_set *rows, const int64_t *weights,
                                         hb_objective *objective, hornbeam_error *error)
{
    int64_t n_present = 0;
    int64_t total = 0;
    for (int64_t answer = 0; answer < hb_n_answers(objective); answer++) {
        n_present += weights[answer] > 0;
        total += objective->link == HB_LINK_SOFTMAX ? weights[answer] : 0;
    }
    if (n_present < 2 && !(objective->settings.fewest_classes > 0 && rows->baseline_width > 0))
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the labels hold only one class; a classifier needs at least two");
    /* A baseline takes the place of the priors. */
    for (int64_t output = 0; rows->baseline_width == 0 && output < objective->n_outputs; output++) {
        const int64_t own = weights[total > 0 ? output : 2 * output + 1];
        const int64_t other = total > 0 ? total : weights[2 * output];
        objective->base_scores[output] = hb_log((double)hb_max(1, own) / (double)hb_max(1, other));
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_prepare_log_loss(const hb_row_set *rows, hb_reducer reducer,
                                    hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(choose_shape(rows, reducer, objective, error));
    HB_TRY(hb_check_answers(rows, objective, error));
    int64_t *weights = hb_allocate(hb_n_answers(objective), sizeof *weights);
    hornbeam_status status = weights == NULL
                                 ? HB_OUT_OF_MEMORY(error, "the base scores")
                                 : hb_weigh_answers(objective, rows, reducer, weights, error);
    if (status == HORNBEAM_OK)
        status = start_from_priors(rows, weights, objective, error);
    hb_free(weights);
    return status;
}

/* The stretch is the slope of the true log-odds in those of q, at q = 1/2. */
hornbeam_status hb_prepare_focal(const hb_row_set *rows, hb_reducer reducer,
                                 hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(hb_prepare_log_loss(rows, reducer, objective, error));
    const double gamma = objective->settings.focal_gamma;
    const double log_two = hb_log(2);
    for (hb_terms *terms = objective->terms; terms < objective->terms + objective->n_outputs;
         terms++) {
        terms->gamma = gamma;
        terms->inverse_stretch = 1 / (gamma + (1 + gamma * (1 - log_two)) / (1 + gamma * log_two));
        terms->inverse_pull = hb_exp(gamma * log_two) / (1 + gamma * log_two);
    }
    if (gamma == 0)
        objective->loss = &hb_log_loss;
    return HORNBEAM_OK;
}
