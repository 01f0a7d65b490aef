#include "boost/host_scores.h"

#include "backend/mixing_formulas.h"
#include "base/memory.h"
#include "bin/whole.h"
#include "cpu/score/link.h"
#include "loss/joint.h"
#include "loss/user_loss.h"

void hb_mix_scores(const hb_objective *objective, const hb_row_set *rows, const double *scores,
                   double weight, bool is_first, double *mixed)
{
    if (hb_is_whole_mixture(is_first, weight)) {
        memmove(mixed, scores, (size_t)(objective->n_outputs * rows->n_rows) * sizeof *mixed);
        return;
    }
    for (int64_t output = 0, place = 0; output < objective->n_outputs; output++)
        for (int64_t row = 0; row < rows->n_rows; row++, place++) {
            const double start = hb_starting_score(objective, rows, row, output);
            mixed[place] =
                hb_mixed_score(is_first ? start : mixed[place], scores[place], start, weight);
        }
}

void hb_rows_of_scores(const hb_objective *objective, const double *scores, int64_t n_rows,
                       bool is_raw, double *by_row)
{
    const hb_forest linked = {
        .n_outputs = objective->n_outputs, .link = objective->link, .link_scale = 1};
    for (int64_t row = 0; row < n_rows; row++)
        for (int64_t output = 0; output < objective->n_outputs; output++)
            by_row[row * objective->n_outputs + output] = scores[output * n_rows + row];
    if (!is_raw)
        hb_apply_link(&linked, by_row, n_rows);
}

hornbeam_status hb_gradients_of(const hb_objective *objective, const hb_row_set *rows,
                                const double *scores, hb_gradient *gradients, hornbeam_error *error)
{
    if (objective->own_loss != NULL)
        return hb_user_gradients(objective, rows, scores, gradients, error);
    if (objective->loss->joint != NULL)
        return hb_joint_gradients(objective, rows, scores, gradients, error);
    const hb_scored_rows scored = {.objective = objective, .rows = rows, .scores = scores};
    for (int64_t first = 0; first < rows->n_rows; first += HB_STRIP_ROWS) {
        const hb_strip strip = hb_strip_of(&scored, first);
        objective->loss->gradients[hb_isa_in_use()](&strip, gradients + first);
    }
    return HORNBEAM_OK;
}

static hornbeam_status measure(const hb_metric *metric, const hb_objective *objective,
                               const hb_row_set *rows, const double *scores, double *value,
                               hornbeam_error *error)
{
    const hb_scored_rows scored = {
        .metric = metric, .objective = objective, .rows = rows, .scores = scores};
    if (metric->of_all_rows != NULL)
        return metric->of_all_rows(&scored, value, error);
    double weight = 0;
    HB_TRY(hb_row_set_weigh(rows, rows->reducer, &weight, error));
    hb_exact_sum *sums = hb_allocate(hb_metric_n_sums(metric, objective), sizeof *sums);
    if (sums == NULL)
        return HB_OUT_OF_MEMORY(error, "a metric");
    const bool is_joint = metric->sum_jointly != NULL;
    hornbeam_status status = is_joint ? metric->sum_jointly(&scored, sums, error) : HORNBEAM_OK;
    for (int64_t first = 0; !is_joint && first < rows->n_rows; first += HB_STRIP_ROWS)
        hb_metric_add_strip(metric, hb_isa_in_use(), hb_strip_of(&scored, first),
                            rows->is_weighted ? rows->weights + first : NULL, sums);
    if (status == HORNBEAM_OK)
        status = hb_reduce_sums(rows->reducer, sums, hb_metric_n_sums(metric, objective), error);
    *value = hb_metric_from_sums(metric, objective, sums, weight);
    hb_free(sums);
    return status;
}

hornbeam_status hb_metric_of(const hb_metric *metric, const hb_objective *objective,
                             const hb_row_set *rows, const double *scores, double *value,
                             hornbeam_error *error)
{
    if (!hb_metric_gathers(metric, rows->reducer))
        return measure(metric, objective, rows, scores, value, error);
    hb_whole_rows whole;
    hornbeam_status status =
        hb_gather_rows(rows, NULL, scores, objective->n_outputs, &whole, error);
    if (status == HORNBEAM_OK && metric->is_users)
        status = hb_gather_positions(rows, &whole, error);
    if (status == HORNBEAM_OK)
        status = measure(metric, objective, &whole.rows, whole.scores, value, error);
    hb_whole_rows_release(&whole);
    return status;
}
