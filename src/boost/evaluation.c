#include "boost/evaluation.h"

#include "base/memory.h"
#include "boost/host_scores.h"
#include "boost/mixture.h"

#include <stdio.h>

const hb_metric *hb_default_metric(const hb_loss *loss)
{
    int64_t index = 0;
    while (strcmp(hb_metric_name(index), loss->default_metric) != 0)
        index++;
    return hb_metric_at(index);
}

const hb_metric *hb_listed_metric(const hb_param_value *metrics, int64_t index, hb_cut_metric *room)
{
    const hb_metric *whole = hb_metric_at(metrics->list[index]);
    if (metrics->numbers == NULL || metrics->numbers[index] == 0)
        return whole;
    room->metric = *whole;
    room->metric.name = room->name;
    room->metric.cut_off = (int64_t)metrics->numbers[index];
    (void)snprintf(room->name, sizeof room->name, "%s@%" PRId64, whole->name, room->metric.cut_off);
    return &room->metric;
}

hornbeam_status hb_evaluation_init(hb_evaluation *evaluation, const hb_objective *objective,
                                   hb_reducer reducer, const hb_param_value *metrics,
                                   hornbeam_error *error)
{
    *evaluation = (hb_evaluation){objective, reducer, .n_metrics = hb_max(1, metrics->length)};
    evaluation->metrics = hb_allocate(evaluation->n_metrics, sizeof(hb_metric *));
    evaluation->cut_metrics = hb_allocate(evaluation->n_metrics, sizeof(hb_cut_metric));
    if (evaluation->metrics == NULL || evaluation->cut_metrics == NULL)
        return HB_OUT_OF_MEMORY(error, "the metrics");
    evaluation->metrics[0] = hb_default_metric(objective->loss);
    for (int64_t index = 0; index < metrics->length; index++) {
        evaluation->metrics[index] =
            hb_listed_metric(metrics, index, &evaluation->cut_metrics[index]);
        HB_TRY(hb_metric_check(evaluation->metrics[index], objective, error));
    }
    return HORNBEAM_OK;
}

static void free_set(hb_eval_set *set)
{
    hb_row_set_release(&set->rows);
    hb_free(set);
}

void hb_evaluation_release(hb_evaluation *evaluation)
{
    for (int64_t set = 0; set < evaluation->n_sets; set++)
        free_set(evaluation->sets[set]);
    hb_free(evaluation->sets);
    hb_free(evaluation->metrics);
    hb_free(evaluation->cut_metrics);
    hb_free(evaluation->user_metrics);
    hb_free(evaluation->history);
}

static hornbeam_status prepare_set(const hb_evaluation *evaluation, const hornbeam_dataset *dataset,
                                   const hornbeam_table *table, const hb_binning_job *job,
                                   hb_eval_set *set, hornbeam_error *error)
{
    HB_TRY(hb_dataset_bin_like(dataset, table, job, evaluation->calibrates, &set->rows, error));
    HB_TRY(hb_objective_check(evaluation->objective, &set->rows, error));
    for (int64_t metric = 0; metric < evaluation->n_metrics; metric++)
        HB_TRY(hb_metric_check_labels(evaluation->metrics[metric], evaluation->objective,
                                      &set->rows, error));
    if (dataset->rows.baseline_width > 0 && set->rows.baseline_width == 0)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the training rows have a baseline, so these need one too");
    return hb_row_set_weigh(&set->rows, evaluation->reducer, &set->total_weight, error);
}

hornbeam_status hb_evaluation_add(hb_evaluation *evaluation, const hornbeam_dataset *dataset,
                                  const hornbeam_table *table, const hb_binning_job *job,
                                  hornbeam_error *error)
{
    if (!hb_reserve(&evaluation->sets, &evaluation->sets_capacity, evaluation->n_sets + 1,
                    sizeof(hb_eval_set *)))
        return HB_OUT_OF_MEMORY(error, "an evaluation set");
    hb_eval_set *set = hb_allocate(1, sizeof *set);
    if (set == NULL)
        return HB_OUT_OF_MEMORY(error, "an evaluation set");
    hornbeam_error cause;
    const hornbeam_status status = prepare_set(evaluation, dataset, table, job, set, &cause);

    if (status != HORNBEAM_OK) {
        free_set(set);
        return HB_BLAME(error, status, &cause, "eval_set %" PRId64 ": ", evaluation->n_sets);
    }
    evaluation->sets[evaluation->n_sets++] = set;
    return HORNBEAM_OK;
}

/* The scores of one set, as the fit's model would give them. */
static hornbeam_status read_mixed(const hb_evaluation *evaluation, const hb_booster *boosters,
                                  int64_t n_boosters, int64_t set, double *own, double *mixed,
                                  hornbeam_error *error)
{
    for (int64_t index = 0; index < n_boosters; index++) {
        hb_backend *backend = boosters[index].backend;
        HB_TRY(backend->functions->read_scores(backend, set + 1, own, error));
        hb_mix_scores(evaluation->objective, &evaluation->sets[set]->rows, own,
                      boosters[index].member.weight, index == 0, mixed);
    }
    return HORNBEAM_OK;
}

static hornbeam_status measure_on_host(const hb_evaluation *evaluation, const hb_booster *boosters,
                                       int64_t n_boosters, int64_t set, double *values,
                                       hornbeam_error *error)
{
    const hb_row_set *rows = &evaluation->sets[set]->rows;
    const int64_t n_scores = rows->n_rows * evaluation->objective->n_outputs;
    double *scores = hb_allocate(2 * n_scores, sizeof *scores);
    if (scores == NULL)
        return HB_OUT_OF_MEMORY(error, "an evaluation set's scores");
    hornbeam_status status =
        read_mixed(evaluation, boosters, n_boosters, set, scores + n_scores, scores, error);
    for (int64_t metric = 0; status == HORNBEAM_OK && metric < evaluation->n_metrics; metric++)
        status = hb_metric_of(evaluation->metrics[metric], evaluation->objective, rows, scores,
                              &values[metric], error);
    hb_free(scores);
    return status;
}

static hornbeam_status measure_together(const hb_evaluation *evaluation, const hb_booster *boosters,
                                        int64_t n_boosters, int64_t set, double *values,
                                        hornbeam_error *error)
{
    const hb_mixture mixture = {.boosters = boosters,
                                .n_boosters = n_boosters,
                                .set = set + 1,
                                .rows = &evaluation->sets[set]->rows,
                                .metrics = evaluation->metrics,
                                .n_metrics = evaluation->n_metrics};
    return hb_can_measure_mixture(&mixture)
               ? hb_measure_mixture(&mixture, values, error)
               : measure_on_host(evaluation, boosters, n_boosters, set, values, error);
}

static hornbeam_status measure_alone(const hb_evaluation *evaluation, const hb_booster *booster,
                                     int64_t set, double *values, hornbeam_error *error)
{
    for (int64_t index = 0; index < evaluation->n_metrics; index++)
        HB_TRY(hb_metric_in_backend(booster, set + 1, evaluation->sets[set]->total_weight,
                                    evaluation->metrics[index], &values[index], error));
    return HORNBEAM_OK;
}

static bool can_measure(const hb_evaluation *evaluation, const hb_backend *backend,
                        const hb_metric *metric)
{
    return !hb_metric_gathers(metric, evaluation->reducer) && !metric->is_users &&
           (metric->sweep == HB_NO_SWEEP || backend->functions->sum_sweeps != NULL);
}

hornbeam_status hb_evaluate(hb_evaluation *evaluation, const hb_booster *boosters,
                            int64_t n_boosters, int64_t round, hornbeam_error *error)
{
    if (evaluation->n_sets == 0)
        return HORNBEAM_OK;
    if (!hb_reserve(&evaluation->history, &evaluation->history_capacity,
                    (round + 1) * evaluation->n_sets * evaluation->n_metrics, sizeof(double)))
        return HB_OUT_OF_MEMORY(error, "the history");
    bool is_alone = n_boosters == 1 && boosters[0].member.weight == 1;
    for (int64_t metric = 0; metric < evaluation->n_metrics; metric++)
        is_alone &= can_measure(evaluation, boosters[0].backend, evaluation->metrics[metric]);
    for (int64_t set = 0; set < evaluation->n_sets; set++) {
        double *values = hb_history_at(evaluation, round, set);
        HB_TRY(is_alone ? measure_alone(evaluation, boosters, set, values, error)
                        : measure_together(evaluation, boosters, n_boosters, set, values, error));
    }
    const double latest = *hb_history_at(evaluation, round, evaluation->n_sets - 1);
    const double best = *hb_history_at(evaluation, evaluation->best_round, evaluation->n_sets - 1);
    if (hb_improves(evaluation->metrics[0], latest, best))
        evaluation->best_round = round;
    return HORNBEAM_OK;
}
