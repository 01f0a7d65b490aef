#include "boost/trainer.h"

#include "base/memory.h"
#include "boost/base_scores.h"
#include "boost/calibrate.h"
#include "boost/class_weights.h"
#include "boost/control.h"
#include "boost/inherit.h"
#include "boost/loss_settings.h"
#include "boost/merge.h"
#include "boost/stand_ins.h"
#include "boost/summary.h"
#include "boost/survival.h"
#include "boost/user_metrics.h"

/* For rows too few, or too alike in group or time, to hold any out. */
enum { UNVALIDATED_ROUNDS = 50 };

static hornbeam_status combine_from_pilot(hornbeam_trainer *trainer, hb_trial *pilot,
                                          double *residuals, hornbeam_error *error)
{
    hb_fit *fit = &trainer->fit;
    HB_TRY(hb_trial_run_whole(pilot, error));
    HB_TRY(hb_trial_residuals(pilot, residuals, error));
    fit->derivation.combinations = trainer->combinations;
    return hb_choose_combinations(fit->base, residuals, &fit->job,
                                  trainer->recipe.most_combinations, trainer->combinations,
                                  &fit->derivation.n_combinations, error);
}

static hornbeam_status choose_combinations(hornbeam_trainer *trainer, hornbeam_error *error)
{
    const hb_fit *fit = &trainer->fit;
    const hb_recipe recipe = hb_pilot_recipe(&fit->settings, fit->base, &fit->objective);
    hb_trial *pilot = NULL;
    double *residuals = hb_allocate(fit->base->rows.n_rows, sizeof *residuals);
    trainer->combinations = hb_allocate(trainer->recipe.most_combinations, sizeof(hb_combination));
    hornbeam_status status =
        residuals == NULL || trainer->combinations == NULL
            ? HB_OUT_OF_MEMORY(error, "combinations of columns")
            : hb_trial_create(fit, &recipe, hb_default_metric(fit->objective.loss), &pilot, error);
    if (pilot != NULL)
        status = combine_from_pilot(trainer, pilot, residuals, error);
    hb_trial_free(pilot);
    hb_free(residuals);
    return status;
}

hornbeam_status hb_trainer_init(hornbeam_trainer *trainer, const hb_fit_settings *settings,
                                const hb_param_value *metrics, const hornbeam_dataset *dataset,
                                hornbeam_error *error)
{
    *trainer =
        (hornbeam_trainer){.fit = {.settings = *settings, .base = dataset}, .dataset = dataset};
    hb_fit *fit = &trainer->fit;
    const hb_objective *objective = &fit->objective;
    if (!hb_user_rules_own(&fit->settings.tree.rules))
        return HB_OUT_OF_MEMORY(error, "the constraints");
    HB_TRY(hb_weigh_classes(settings, dataset, &trainer->weighted, error));
    if (trainer->weighted != NULL)
        dataset = fit->base = trainer->dataset = trainer->weighted;
    HB_TRY(hb_objective_prepare(&settings->loss, &dataset->rows, dataset->reducer, &fit->objective,
                                error));
    HB_TRY(hb_start_from_fitted_rows(&fit->settings, dataset, &fit->objective, error));
    HB_TRY(hb_inherit_objective(dataset, &fit->objective, error));
    HB_TRY(hb_check_control(settings, dataset->schema, objective, error));
    HB_TRY(hb_evaluation_init(&trainer->evaluation, objective, dataset->reducer, metrics, error));
    HB_TRY(hb_add_user_metrics(&trainer->evaluation, settings, metrics->length > 0, error));
    HB_TRY(hb_check_loss_settings(settings, &trainer->evaluation, error));
    fit->job = (hb_binning_job){.n_threads = settings->n_threads,
                                .isa = settings->kernel->isa,
                                .cancel = settings->cancel,
                                .reducer = dataset->reducer};
    fit->derivation = (hb_derivation){
        .n_classes = objective->n_classes,
        .is_fitted = settings->is_fitted,
        .seed = settings->seed,
        .keeps_levels = settings->tree.tests_columns,
    };
    if (dataset->stores.count > 0)
        HB_TRY(hb_stand_in_labels(objective, &dataset->rows, &trainer->stand_ins,
                                  &fit->derivation.n_stand_ins, error));
    fit->derivation.stand_ins = trainer->stand_ins;
    HB_TRY(hb_choose_aft_scale(fit, error));
    trainer->recipe = hb_recipe_for(&fit->settings, dataset, objective);
    for (hb_member *member = trainer->recipe.members;
         member < trainer->recipe.members + trainer->recipe.n_members; member++)
        member->key = hb_key_after_inherited_rounds(dataset, member->key);
    if (trainer->recipe.most_combinations > 0 && hb_has_combinations(dataset))
        HB_TRY(choose_combinations(trainer, error));
    HB_TRY(hb_dataset_derive(dataset, &fit->derivation, &fit->job, &trainer->derived, error));
    if (trainer->derived != NULL)
        trainer->dataset = trainer->derived;
    return HORNBEAM_OK;
}

void hb_trainer_release(hornbeam_trainer *trainer)
{
    hb_trial_free(trainer->trial);
    hb_calibration_release(&trainer->calibration);
    for (int64_t booster = 0; booster < trainer->n_boosters; booster++)
        hb_booster_release(&trainer->boosters[booster]);
    hb_evaluation_release(&trainer->evaluation);
    hb_derived_dataset_free(trainer->derived);
    hb_weighted_dataset_free(trainer->weighted);
    hb_objective_release(&trainer->fit.objective);
    hb_user_rules_release(&trainer->fit.settings.tree.rules);
    hb_free(trainer->combinations);
    hb_free(trainer->stand_ins);
    hb_free(trainer->set_digests);
}

hornbeam_status hb_trainer_add_eval_set(hornbeam_trainer *trainer, const hornbeam_table *table,
                                        hornbeam_error *error)
{
    if (trainer->n_rounds + trainer->n_trial_rounds > 0 || trainer->has_failed)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "an evaluation set must be added before the first round");
    trainer->evaluation.calibrates = trainer->fit.settings.patience > 0 &&
                                     trainer->fit.settings.is_automatic &&
                                     hb_may_calibrate(&trainer->fit);
    HB_TRY(hb_inherit_eval_set(&trainer->evaluation, trainer->fit.base, trainer->dataset, table,
                               &trainer->fit.job, error));
    /* Rows that the caller holds out to stop on take the place of a trial. */
    if (trainer->fit.settings.patience > 0)
        trainer->recipe.n_folds = 0;
    return HORNBEAM_OK;
}

static bool stops_early(const hornbeam_trainer *trainer)
{
    return trainer->fit.settings.patience > 0 && trainer->evaluation.n_sets > 0;
}

static int64_t count_kept_rounds(const hornbeam_trainer *trainer)
{
    return stops_early(trainer) ? hb_min(trainer->n_rounds, trainer->evaluation.best_round + 1)
                                : trainer->n_rounds;
}

static hornbeam_status merge_kept_rounds(const hornbeam_trainer *trainer, hb_forest *forest,
                                         hornbeam_error *error)
{
    return hb_merge_boosters(trainer->boosters, trainer->n_boosters, count_kept_rounds(trainer),
                             &trainer->fit.objective, trainer->dataset->binning.n_features, forest,
                             error);
}

int64_t hb_trainer_n_planned_rounds(const hornbeam_trainer *trainer)
{
    int64_t n_rounds = 0;
    for (int64_t member = 0; trainer->recipe.n_folds == 0 && member < trainer->recipe.n_members;
         member++)
        n_rounds = hb_max(n_rounds, trainer->recipe.members[member].n_rounds);
    return n_rounds;
}

bool hb_trainer_is_done(const hornbeam_trainer *trainer)
{
    if (stops_early(trainer) &&
        trainer->n_rounds > trainer->evaluation.best_round + trainer->fit.settings.patience)
        return true;
    return trainer->recipe.n_folds == 0 &&
           trainer->n_rounds >= hb_trainer_n_planned_rounds(trainer);
}

void hb_trainer_set_learning_rate(hornbeam_trainer *trainer, double learning_rate)
{
    trainer->recipe.ample_rounds = 0;
    if (trainer->trial != NULL)
        hb_trial_set_learning_rate(trainer->trial, learning_rate);
    for (int64_t member = 0; member < trainer->recipe.n_members; member++)
        trainer->recipe.members[member].learning_rate =
            trainer->boosters[member].member.learning_rate = learning_rate;
}

static hornbeam_status advance_trial(hornbeam_trainer *trainer, int64_t n_rounds, hb_team *team,
                                     hornbeam_error *error)
{
    hb_recipe *recipe = &trainer->recipe;
    if (trainer->trial == NULL)
        HB_TRY(hb_trial_create(&trainer->fit, recipe, trainer->evaluation.metrics[0],
                               &trainer->trial, error));
    for (int64_t member = 0; trainer->trial == NULL && member < recipe->n_members; member++)
        recipe->members[member].n_rounds = UNVALIDATED_ROUNDS;
    if (trainer->trial != NULL) {
        HB_TRY(hb_trial_run(trainer->trial, trainer->n_trial_rounds + n_rounds, team, error));
        trainer->n_trial_rounds = trainer->trial->n_rounds;
        if (!hb_trial_is_over(trainer->trial))
            return HORNBEAM_OK;
        HB_TRY(hb_trial_conclude(trainer->trial, recipe, error));
        HB_TRY(hb_calibrate_from_trial(trainer->trial, recipe, trainer->dataset, team,
                                       &trainer->calibration, error));
    }
    hb_trial_free(trainer->trial);
    trainer->trial = NULL;
    recipe->n_folds = 0;
    return HORNBEAM_OK;
}

hornbeam_status hb_trainer_start_boosters(hornbeam_trainer *trainer, hornbeam_error *error)
{
    const hb_fit *fit = &trainer->fit;
    while (trainer->n_boosters < trainer->recipe.n_members) {
        const hb_member *member = &trainer->recipe.members[trainer->n_boosters];
        hb_booster *booster = &trainer->boosters[trainer->n_boosters++];
        HB_TRY(hb_booster_init(booster, member, &fit->settings, trainer->dataset, &fit->objective,
                               fit->settings.is_fitted, error));
        for (int64_t set = 0; set < trainer->evaluation.n_sets; set++)
            HB_TRY(booster->backend->functions->add_rows(
                booster->backend, &trainer->evaluation.sets[set]->rows, error));
    }
    return HORNBEAM_OK;
}

static hornbeam_status calibrate_on_last_set(hornbeam_trainer *trainer, hb_team *team,
                                             hornbeam_error *error)
{
    hornbeam_dataset set = *trainer->dataset;
    set.rows = trainer->evaluation.sets[trainer->evaluation.n_sets - 1]->rows;
    set.rows.came_from_gpu = trainer->dataset->rows.came_from_gpu;
    set.rows.gpu = trainer->dataset->rows.gpu;
    hb_forest forest = {0};
    hornbeam_status status = merge_kept_rounds(trainer, &forest, error);
    if (status == HORNBEAM_OK)
        status =
            hb_calibrate_from_set(&trainer->fit, &forest, &set, team, &trainer->calibration, error);
    hb_forest_release(&forest);
    return status;
}

static hornbeam_status advance_members(hornbeam_trainer *trainer, int64_t n_rounds, hb_team *team,
                                       hornbeam_error *error)
{
    /* Members that share the threads keep their caches warm by taking several rounds at a time. */
    const int64_t stride =
        trainer->evaluation.n_sets > 0 || trainer->recipe.n_members == 1 ? 1 : 20;
    const int64_t end = hb_min(trainer->n_rounds + n_rounds, hb_trainer_n_planned_rounds(trainer));
    HB_TRY(hb_trainer_start_boosters(trainer, error));
    while (trainer->n_rounds < end && !hb_trainer_is_done(trainer)) {
        const int64_t next = hb_min(end, trainer->n_rounds + stride);
        HB_TRY(hb_boost_until(trainer->boosters, trainer->n_boosters, next, &trainer->fit.settings,
                              team, error));
        HB_TRY(hb_evaluate(&trainer->evaluation, trainer->boosters, trainer->n_boosters, next - 1,
                           error));
        trainer->n_rounds = next;
    }
    if (trainer->evaluation.calibrates && stops_early(trainer) && hb_trainer_is_done(trainer))
        return calibrate_on_last_set(trainer, team, error);
    return HORNBEAM_OK;
}

typedef struct stint {
    hornbeam_trainer *trainer;
    int64_t n_rounds;
} stint;

static hornbeam_status lead_rounds(void *context, hb_team *team, hornbeam_error *error)
{
    const stint *work = context;
    if (work->trainer->recipe.n_folds > 0)
        return advance_trial(work->trainer, work->n_rounds, team, error);
    return advance_members(work->trainer, work->n_rounds, team, error);
}

hornbeam_status hb_trainer_step(hornbeam_trainer *trainer, int64_t n_rounds, hornbeam_error *error)
{
    const hb_fit_settings *settings = &trainer->fit.settings;
    if (trainer->has_failed)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "this trainer failed or was cancelled, and takes no more steps");
    if (settings->patience > 0 && trainer->evaluation.n_sets == 0 && !settings->is_automatic)
        return HB_FAIL(
            error, HORNBEAM_INVALID_ARGUMENT,
            "early_stopping_rounds needs an eval_set to watch, or n_estimators=\"auto\"");
    stint work = {trainer, hb_min(n_rounds, INT32_MAX)};
    hornbeam_status status = HORNBEAM_OK;
    while (status == HORNBEAM_OK && work.n_rounds > 0 && !hb_trainer_is_done(trainer)) {
        const int64_t n_before = trainer->n_rounds + trainer->n_trial_rounds;
        status = hb_team_run(settings->n_threads, settings->cancel, lead_rounds, &work, error);
        work.n_rounds -= trainer->n_rounds + trainer->n_trial_rounds - n_before;
    }
    trainer->has_failed = status != HORNBEAM_OK;
    return status;
}

hornbeam_status hb_trainer_model(const hornbeam_trainer *trainer, hb_model *model,
                                 hornbeam_error *error)
{
    *model = (hb_model){0};
    HB_TRY(merge_kept_rounds(trainer, &model->forest, error));
    if (trainer->fit.settings.is_automatic)
        HB_TRY(hb_record_recipe(&trainer->recipe, count_kept_rounds(trainer), model, error));
    HB_TRY(hb_record_curves(&trainer->fit, trainer->dataset, model, error));
    /* A failure may have come in the middle of calibrating, or of reading a calibration. */
    if (hb_trainer_is_done(trainer) && !trainer->has_failed)
        HB_TRY(hb_calibration_copy(&trainer->calibration, &model->calibration, error));
    HB_TRY(hb_schema_copy(trainer->dataset->schema, &model->schema, error));
    const hb_model outline = hb_dataset_outline(trainer->fit.base);
    if (trainer->fit.objective.n_classes == outline.classes.count &&
        trainer->fit.base->inheritance == NULL)
        HB_TRY(hb_model_copy_classes(&outline, model, error));
    return hb_inherit_trees(trainer->fit.base, model, error);
}
