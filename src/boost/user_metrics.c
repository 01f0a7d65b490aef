#include "boost/user_metrics.h"

#include "base/memory.h"
#include "boost/host_scores.h"
#include "loss/user_loss.h"

static hornbeam_status measure(const hb_scored_rows *scored, double *value, hornbeam_error *error)
{
    const hb_user_metric *user = (const hb_user_metric *)scored->metric;
    hornbeam_scored_rows shown;
    hornbeam_status status = hb_show_rows(scored->objective, scored->rows, &shown, error);
    double *predictions = hb_allocate_aligned(shown.n_rows * shown.n_outputs, sizeof *predictions);
    shown.scores = predictions;
    if (predictions == NULL)
        status = HB_OUT_OF_MEMORY(error, "the predictions");
    if (status == HORNBEAM_OK) {
        hb_rows_of_scores(scored->objective, scored->scores, shown.n_rows, false, predictions);
        if (user->function(user->context, &shown, value) != 0)
            status = HB_FAIL(error, HORNBEAM_CANCELLED, "eval_metric \"%s\" failed", user->name);
        else if (isnan(*value))
            status = HB_FAIL(error, HORNBEAM_INVALID_DATA, "eval_metric \"%s\" is NaN", user->name);
    }
    hb_shown_rows_release(&shown);
    hb_free_aligned(predictions);
    return status;
}

hornbeam_status hb_params_add_metric(hornbeam_params *params, const char *name,
                                     hb_user_metric given, hornbeam_error *error)
{
    if (*name == '\0' || strlen(name) >= sizeof given.name)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "the name of an eval_metric must have from 1 to %d bytes",
                       (int)sizeof given.name - 1);
    if (given.position < 0)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "position is negative");
    if (!hb_reserve(&params->user_metrics, &params->user_metrics_capacity,
                    params->n_user_metrics + 1, sizeof given))
        return HB_OUT_OF_MEMORY(error, "a parameter");
    memcpy(given.name, name, strlen(name) + 1);
    given.metric.is_users = true;
    given.metric.of_all_rows = measure;
    params->user_metrics[params->n_user_metrics++] = given;
    return HORNBEAM_OK;
}

static hornbeam_status insert(hb_evaluation *evaluation, hb_user_metric *user,
                              hornbeam_error *error)
{
    user->metric.name = user->name;
    for (int64_t index = 0; index < evaluation->n_metrics; index++)
        if (strcmp(evaluation->metrics[index]->name, user->name) == 0)
            return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                           "eval_metric has two metrics named \"%s\"", user->name);
    int64_t place = evaluation->n_metrics++;
    for (; place > user->position; place--)
        evaluation->metrics[place] = evaluation->metrics[place - 1];
    evaluation->metrics[place] = &user->metric;
    return HORNBEAM_OK;
}

hornbeam_status hb_add_user_metrics(hb_evaluation *evaluation, const hb_fit_settings *settings,
                                    bool keeps_listed, hornbeam_error *error)
{
    const int64_t n_added = settings->n_user_metrics;
    if (n_added == 0)
        return HORNBEAM_OK;
    int64_t capacity = evaluation->n_metrics;
    evaluation->n_metrics = keeps_listed ? evaluation->n_metrics : 0;
    evaluation->user_metrics =
        hb_duplicate(settings->user_metrics, n_added, sizeof(hb_user_metric));
    if (evaluation->user_metrics == NULL ||
        !hb_reserve(&evaluation->metrics, &capacity, evaluation->n_metrics + n_added,
                    sizeof(hb_metric *)))
        return HB_OUT_OF_MEMORY(error, "the metrics");
    for (int64_t index = 0; index < n_added; index++)
        HB_TRY(insert(evaluation, &evaluation->user_metrics[index], error));
    return HORNBEAM_OK;
}
