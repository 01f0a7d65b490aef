#include "boost/trial.h"

#include "base/memory.h"
#include "boost/blend.h"
#include "boost/evaluation.h"
#include "boost/host_scores.h"
#include "boost/mixture.h"
#include "loss/user_loss.h"

/* Reading the scores out after every round would cost more than the rounds that it saves. */
enum { ROUNDS_BETWEEN_LOOKS = 5 };

enum { FEWEST_FOREST_ROUNDS = 100 };
static const double MOST_SLOWING = 8;

static hornbeam_status allocate_scores(hb_trial *trial, hornbeam_error *error)
{
    const int64_t n_outputs = trial->fit->objective.n_outputs;
    const int64_t n_scores = trial->holdout.rows.n_rows * n_outputs;
    trial->latest_scores = hb_allocate(n_scores, sizeof(double));
    trial->dataset_scores = hb_allocate(trial->fit->base->rows.n_rows * n_outputs, sizeof(double));
    bool has_memory = trial->latest_scores != NULL && trial->dataset_scores != NULL;
    for (int64_t member = 0; member < trial->recipe.n_members; member++)
        has_memory &= (trial->best_scores[member] = hb_allocate(n_scores, sizeof(double))) != NULL;
    return has_memory ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "the held-out scores");
}

static hornbeam_status start_fold(hb_trial *trial, int64_t fold, hornbeam_error *error)
{
    const hb_fit *fit = trial->fit;
    hb_derivation derivation = fit->derivation;
    derivation.is_fitted = trial->holdout.is_fitted[fold];
    HB_TRY(hb_dataset_derive(fit->base, &derivation, &fit->job, &trial->derived[fold], error));
    const hornbeam_dataset *dataset =
        trial->derived[fold] != NULL ? trial->derived[fold] : fit->base;
    for (int64_t index = 0; index < trial->recipe.n_members; index++) {
        hb_member member = trial->recipe.members[index];
        member.key = hb_random_key(member.key, (uint64_t)(-1 - fold));
        HB_TRY(hb_booster_init(&trial->boosters[index * trial->holdout.n_folds + fold], &member,
                               &fit->settings, dataset, &fit->objective, derivation.is_fitted,
                               error));
    }
    return HORNBEAM_OK;
}

/* A metric that compares classes gives way to the loss's own if only one was held out. */
static hornbeam_status check_metric(hb_trial *trial, hornbeam_error *error)
{
    const hb_row_set *rows = &trial->holdout.rows;
    if (!trial->metric->needs_two_classes)
        return HORNBEAM_OK;
    int64_t extremes[2] = {0, -INT64_MAX};
    for (int64_t row = 0; row < rows->n_rows; row++) {
        const int64_t bits = (int64_t)hb_double_bits(fabs(rows->labels[row]));
        extremes[0] = hb_max(extremes[0], bits);
        extremes[1] = hb_max(extremes[1], -bits);
    }
    HB_TRY(hb_reduce(rows->reducer, HB_REDUCE_MAXIMUM, extremes, 2, error));
    if (extremes[0] == -extremes[1])
        trial->metric = hb_default_metric(trial->fit->objective.loss);
    return HORNBEAM_OK;
}

static hornbeam_status start(hb_trial *trial, hornbeam_error *error)
{
    const hb_fit *fit = trial->fit;
    const hb_recipe *recipe = &trial->recipe;
    HB_TRY(hb_metric_check_labels(trial->metric, &fit->objective, &fit->base->rows, error));
    HB_TRY(hb_holdout_choose(&fit->base->rows, fit->settings.is_fitted, fit->derivation.n_classes,
                             recipe->n_parts, recipe->n_folds, fit->settings.seed, &trial->holdout,
                             error));
    HB_TRY(check_metric(trial, error));
    trial->boosters =
        hb_allocate(recipe->n_members * trial->holdout.n_folds, sizeof *trial->boosters);
    if (trial->boosters == NULL)
        return HB_OUT_OF_MEMORY(error, "the trainer");
    trial->n_boosters = recipe->n_members * trial->holdout.n_folds;
    for (int64_t fold = 0; fold < trial->holdout.n_folds; fold++)
        HB_TRY(start_fold(trial, fold, error));
    return allocate_scores(trial, error);
}

hornbeam_status hb_trial_create(const hb_fit *fit, const hb_recipe *recipe, const hb_metric *metric,
                                hb_trial **trial, hornbeam_error *error)
{
    *trial = NULL;
    hb_trial *made = hb_allocate(1, sizeof *made);
    if (made == NULL)
        return HB_OUT_OF_MEMORY(error, "the trainer");
    *made = (hb_trial){.fit = fit, .metric = metric, .recipe = *recipe};
    const hornbeam_status status = start(made, error);
    if (status == HORNBEAM_OK && made->n_boosters > 0)
        *trial = made;
    else
        hb_trial_free(made);
    return status;
}

void hb_trial_free(hb_trial *trial)
{
    if (trial == NULL)
        return;
    for (int64_t booster = 0; booster < trial->n_boosters; booster++)
        hb_booster_release(&trial->boosters[booster]);
    for (int64_t fold = 0; fold < HB_MAX_FOLDS; fold++)
        hb_derived_dataset_free(trial->derived[fold]);
    for (int64_t member = 0; member < HB_MAX_MEMBERS; member++)
        hb_free(trial->best_scores[member]);
    hb_holdout_release(&trial->holdout);
    hb_free(trial->boosters);
    hb_free(trial->latest_scores);
    hb_free(trial->dataset_scores);
    hb_free(trial);
}

/* Takes each held-out row's score from the fold that held it out. */
static hornbeam_status read_held_out(hb_trial *trial, const hb_booster *folds,
                                     hornbeam_error *error)
{
    const hb_holdout *holdout = &trial->holdout;
    for (int64_t fold = 0; fold < holdout->n_folds; fold++) {
        hb_backend *backend = folds[fold].backend;
        HB_TRY(backend->functions->read_scores(backend, 0, trial->dataset_scores, error));
        for (int64_t output = 0; output < trial->fit->objective.n_outputs; output++) {
            const double *from = trial->dataset_scores + output * trial->fit->base->rows.n_rows;
            double *to = trial->latest_scores + output * holdout->rows.n_rows;
            for (int64_t row = 0; row < holdout->rows.n_rows; row++)
                if (!holdout->is_fitted[fold][holdout->dataset_rows[row]])
                    to[row] = from[holdout->dataset_rows[row]];
        }
    }
    return HORNBEAM_OK;
}

/* A member that has had time and is still far behind another would get no weight. */
static bool is_outclassed(const hb_trial *trial, const hb_standing *so_far)
{
    if (trial->metric->higher_is_better || so_far->best_value <= 0 ||
        trial->n_rounds < 4 * trial->recipe.patience)
        return false;
    for (int64_t other = 0; other < trial->recipe.n_members; other++)
        if (so_far->best_value > 1.15 * trial->standings[other].best_value &&
            trial->standings[other].best_round > 0)
            return true;
    return false;
}

/* The user's loss is known only by its gradients, so it counts from 0 at the member's first look.
 */
static hornbeam_status follow_user_loss(const hb_trial *trial, int64_t member, double *loss,
                                        hornbeam_error *error)
{
    const hb_standing *so_far = &trial->standings[member];
    *loss = 0;
    if (so_far->best_round > 0)
        HB_TRY(hb_user_loss_change(&trial->fit->objective, &trial->holdout.rows,
                                   trial->fit->base->reducer, trial->best_scores[member],
                                   trial->latest_scores, loss, error));
    *loss += so_far->best_loss;
    return HORNBEAM_OK;
}

/* The latest scores by the caller's metric, and by the loss's own. */
static hornbeam_status measure_on_host(const hb_trial *trial, int64_t member, double *value,
                                       double *loss, hornbeam_error *error)
{
    const hb_objective *objective = &trial->fit->objective;
    const hb_metric *own = hb_default_metric(objective->loss);
    const hb_row_set *rows = &trial->holdout.rows;
    const bool is_users = objective->own_loss != NULL && objective->loss->task != HB_TASK_RANKING;
    HB_TRY(is_users ? follow_user_loss(trial, member, loss, error)
                    : hb_metric_of(own, objective, rows, trial->latest_scores, loss, error));
    *value = *loss;
    if (trial->metric == own && !(is_users && trial->fit->settings.is_given[HB_EVAL_METRIC]))
        return HORNBEAM_OK;
    return hb_metric_of(trial->metric, objective, rows, trial->latest_scores, value, error);
}

static hornbeam_status measure(hb_trial *trial, int64_t member, double *value, double *loss,
                               hornbeam_error *error)
{
    const hb_objective *objective = &trial->fit->objective;
    const hb_metric *const metrics[] = {hb_default_metric(objective->loss), trial->metric};
    const hb_mixture held_out = {.boosters = trial->boosters + member * trial->holdout.n_folds,
                                 .n_boosters = trial->holdout.n_folds,
                                 .are_folds = true,
                                 .rows = &trial->holdout.rows,
                                 .places = trial->holdout.dataset_rows,
                                 .metrics = metrics,
                                 .n_metrics = metrics[1] == metrics[0] ? 1 : 2};
    if (objective->own_loss != NULL || !hb_can_measure_mixture(&held_out)) {
        HB_TRY(read_held_out(trial, held_out.boosters, error));
        return measure_on_host(trial, member, value, loss, error);
    }
    double values[2] = {0};
    HB_TRY(hb_measure_mixture(&held_out, values, error));
    *loss = values[0];
    *value = values[held_out.n_metrics - 1];
    return HORNBEAM_OK;
}

static hornbeam_status look_at(hb_trial *trial, int64_t member, hornbeam_error *error)
{
    hb_standing *so_far = &trial->standings[member];
    hb_booster *folds = trial->boosters + member * trial->holdout.n_folds;
    double value = 0;
    double loss = 0;
    HB_TRY(measure(trial, member, &value, &loss, error));
    /* Accuracy stands still until the first row changes class, so the loss breaks ties. */
    if (so_far->best_round == 0 || hb_improves(trial->metric, value, so_far->best_value) ||
        (value == so_far->best_value && loss < so_far->best_loss)) {
        double *spare = trial->best_scores[member];
        trial->best_scores[member] = trial->latest_scores;
        trial->latest_scores = spare;
        HB_TRY(hb_keep_mixture(folds, &trial->holdout.rows, error));
        *so_far = (hb_standing){value, loss, trial->n_rounds, false};
    }
    so_far->is_over = trial->n_rounds >= so_far->best_round + trial->recipe.patience ||
                      trial->n_rounds >= trial->recipe.members[member].n_rounds ||
                      is_outclassed(trial, so_far);
    if (!so_far->is_over)
        return HORNBEAM_OK;
    HB_TRY(hb_read_kept_mixture(folds, &trial->holdout.rows, trial->best_scores[member], error));
    for (int64_t fold = 0; fold < trial->holdout.n_folds; fold++)
        hb_booster_release(&folds[fold]);
    return HORNBEAM_OK;
}

hornbeam_status hb_trial_run(hb_trial *trial, int64_t n_rounds, hb_team *team,
                             hornbeam_error *error)
{
    while (trial->n_rounds < n_rounds && !hb_trial_is_over(trial)) {
        const int64_t next_look =
            (trial->n_rounds / ROUNDS_BETWEEN_LOOKS + 1) * ROUNDS_BETWEEN_LOOKS;
        trial->n_rounds = hb_min(n_rounds, next_look);
        HB_TRY(hb_boost_until(trial->boosters, trial->n_boosters, trial->n_rounds,
                              &trial->fit->settings, team, error));
        for (int64_t member = 0; member < trial->recipe.n_members; member++)
            if (trial->n_rounds == next_look && !trial->standings[member].is_over)
                HB_TRY(look_at(trial, member, error));
    }
    return HORNBEAM_OK;
}

static hornbeam_status lead_whole(void *trial, hb_team *team, hornbeam_error *error)
{
    return hb_trial_run(trial, INT64_MAX, team, error);
}

hornbeam_status hb_trial_run_whole(hb_trial *trial, hornbeam_error *error)
{
    const hb_fit_settings *settings = &trial->fit->settings;
    return hb_team_run(settings->n_threads, settings->cancel, lead_whole, trial, error);
}

bool hb_trial_is_over(const hb_trial *trial)
{
    bool is_over = true;
    for (int64_t member = 0; member < trial->recipe.n_members; member++)
        is_over &= trial->standings[member].is_over;
    return is_over;
}

void hb_trial_set_learning_rate(hb_trial *trial, double learning_rate)
{
    for (int64_t booster = 0; booster < trial->n_boosters; booster++)
        trial->boosters[booster].member.learning_rate = learning_rate;
}

/* The latest rows share one drift from the earlier ones. Scaling the forest would make up for it
 * on them, and spoil every other row's score. */
static void leave_unscaled(double *weights, int64_t n_members)
{
    double total = 0;
    for (int64_t member = 0; member < n_members; member++)
        total += weights[member];
    for (int64_t member = 0; member < n_members; member++)
        weights[member] = total > 0 ? weights[member] / total : 1 / (double)n_members;
}

hornbeam_status hb_trial_conclude(const hb_trial *trial, hb_recipe *recipe, hornbeam_error *error)
{
    double weights[HB_MAX_MEMBERS];
    const int64_t n_tried = recipe->n_members;
    for (int64_t member = 0; member < n_tried; member++)
        weights[member] = recipe->members[member].weight;
    HB_TRY(hb_blend(&trial->fit->objective, &trial->holdout.rows, trial->best_scores, n_tried,
                    weights, error));
    if (trial->fit->base->rows.times != NULL)
        leave_unscaled(weights, n_tried);
    recipe->n_members = 0;
    for (int64_t index = 0; index < n_tried; index++) {
        hb_member member = recipe->members[index];
        member.weight = weights[index];
        const double needed = (double)trial->standings[index].best_round * recipe->stretch;
        const double slowing = fmin(MOST_SLOWING, fmax(1, (double)recipe->ample_rounds / needed));
        /* More trees never harm a forest, so an early best round is only luck. */
        const int64_t fewest = member.boosting.kind == HB_RANDOM_FOREST
                                   ? hb_min(member.n_rounds, FEWEST_FOREST_ROUNDS)
                                   : 0;
        member.n_rounds = hb_max(fewest, (int64_t)(needed * slowing));
        member.learning_rate /= slowing;
        if (member.weight > 0 || (index + 1 == n_tried && recipe->n_members == 0))
            recipe->members[recipe->n_members++] = member;
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_trial_residuals(const hb_trial *trial, double *residuals, hornbeam_error *error)
{
    const hb_objective *objective = &trial->fit->objective;
    const hb_row_set *rows = &trial->holdout.rows;
    hb_gradient *gradients = hb_allocate(rows->n_rows * objective->n_outputs, sizeof *gradients);
    if (gradients == NULL)
        return HB_OUT_OF_MEMORY(error, "the residuals");
    const hornbeam_status status =
        hb_gradients_of(objective, rows, trial->best_scores[0], gradients, error);
    for (int64_t row = 0; row < trial->fit->base->rows.n_rows; row++)
        residuals[row] = NAN;
    for (int64_t row = 0; row < rows->n_rows; row++)
        residuals[trial->holdout.dataset_rows[row]] =
            -gradients[row].gradient * objective->gradient_unit;
    hb_free(gradients);
    return status;
}
