/* A whole fit: any trial, then the members boosted side by side on all rows, round by round. */
#ifndef HB_BOOST_TRAINER_H
#define HB_BOOST_TRAINER_H

#include "boost/evaluation.h"
#include "boost/trial.h"
#include "model/model.h"

struct hornbeam_trainer {
    hb_fit fit;
    hb_recipe recipe;
    hb_combination *combinations;
    double *stand_ins;               /* see hb_derivation */
    hornbeam_dataset *weighted;      /* the fit's base, if classes have weights */
    hornbeam_dataset *derived;       /* may be NULL */
    const hornbeam_dataset *dataset; /* that, or else the base */
    hb_evaluation evaluation;

    hb_trial *trial; /* NULL once it is over */
    int64_t n_trial_rounds;
    hb_calibration calibration; /* from the trial or the last set, for the finished model */
    hb_booster boosters[HB_MAX_MEMBERS];
    int64_t n_boosters; /* 0 until the first round on all rows */
    int64_t n_rounds;   /* whole ones */
    bool has_failed;    /* perhaps in the middle of a round, which leaves the scores unusable */

    /* What checkpoints know the fit by. Its sets' are taken when the first one needs them. */
    uint64_t param_digests[HB_N_PARAMS];
    uint64_t *set_digests;
    int64_t n_digests, digests_capacity;
};

/* Release the trainer even after a failure. It must not move in memory. */
hornbeam_status hb_trainer_init(hornbeam_trainer *trainer, const hb_fit_settings *settings,
                                const hb_param_value *metrics, const hornbeam_dataset *dataset,
                                hornbeam_error *error);
void hb_trainer_release(hornbeam_trainer *trainer);

hornbeam_status hb_trainer_add_eval_set(hornbeam_trainer *trainer, const hornbeam_table *table,
                                        hornbeam_error *error);
/* Starts those that have not been started. */
hornbeam_status hb_trainer_start_boosters(hornbeam_trainer *trainer, hornbeam_error *error);
hornbeam_status hb_trainer_step(hornbeam_trainer *trainer, int64_t n_rounds, hornbeam_error *error);
void hb_trainer_set_learning_rate(hornbeam_trainer *trainer, double learning_rate);
bool hb_trainer_is_done(const hornbeam_trainer *trainer);
/* 0 while a trial has yet to decide. */
int64_t hb_trainer_n_planned_rounds(const hornbeam_trainer *trainer);

/* Release the model even after a failure. */
hornbeam_status hb_trainer_model(const hornbeam_trainer *trainer, hb_model *model,
                                 hornbeam_error *error);

#endif
