/* A fit's own validation. Each member is boosted on part of the rows until the rest stop improving,
 * which tells how many rounds it needs and what it is worth. */
#ifndef HB_BOOST_TRIAL_H
#define HB_BOOST_TRIAL_H

#include "bin/derive.h"
#include "boost/booster.h"
#include "boost/holdout.h"
#include "boost/recipe.h"

/* What the stages of a fit share. */
typedef struct hb_fit {
    hb_fit_settings settings;
    const hornbeam_dataset *base;
    hb_objective objective;
    hb_derivation derivation; /* for all rows */
    hb_binning_job job;
} hb_fit;

typedef struct hb_standing {
    double best_value;
    double best_loss;
    int64_t best_round;
    bool is_over;
} hb_standing;

typedef struct hb_trial {
    const hb_fit *fit;
    const hb_metric *metric;
    hb_recipe recipe;
    hb_holdout holdout;
    hornbeam_dataset *derived[HB_MAX_FOLDS];
    hb_booster *boosters; /* [member][fold] */
    int64_t n_boosters;
    int64_t n_rounds;

    hb_standing standings[HB_MAX_MEMBERS];
    double *best_scores[HB_MAX_MEMBERS]; /* on the held-out rows */
    double *latest_scores;
    double *dataset_scores;
} hb_trial;

/* Borrows the fit and the metric. `trial` is NULL if the rows cannot be divided. */
hornbeam_status hb_trial_create(const hb_fit *fit, const hb_recipe *recipe, const hb_metric *metric,
                                hb_trial **trial, hornbeam_error *error);
void hb_trial_free(hb_trial *trial);

/* Runs until `n_rounds` have been tried, or the trial is over. */
hornbeam_status hb_trial_run(hb_trial *trial, int64_t n_rounds, hb_team *team,
                             hornbeam_error *error);
/* Runs it to its end, on a team of its own. */
hornbeam_status hb_trial_run_whole(hb_trial *trial, hornbeam_error *error);
bool hb_trial_is_over(const hb_trial *trial);
void hb_trial_set_learning_rate(hb_trial *trial, double learning_rate);

/* Gives the recipe's members their rounds for all rows and their weights, and drops the useless. */
hornbeam_status hb_trial_conclude(const hb_trial *trial, hb_recipe *recipe, hornbeam_error *error);

/* For each row, what the first member missed of its first output when the row was held out, or
 * NaN if it never was. */
hornbeam_status hb_trial_residuals(const hb_trial *trial, double *residuals, hornbeam_error *error);

#endif
