/* Losses. Each family has a header with its formulas for one row, which every back end shares,
 * and a source file that prepares its objectives. A new row-wise loss is its formula, and a row of
 * the table in formulas.h. */
#ifndef HB_LOSS_LOSS_H
#define HB_LOSS_LOSS_H

#include "bin/blocks.h"
#include "loss/objective.h"

/* What the labels of a loss are. */
typedef enum hb_task_kind {
    HB_TASK_NUMBERS,
    HB_TASK_CLASSES,
    HB_TASK_RANKING,
    HB_TASK_SURVIVAL
} hb_task_kind;

/* How a leaf's step is found. All but the first improve on the Newton step. */
typedef enum hb_leaf_rule {
    HB_NEWTON_LEAVES,
    HB_LOG_LEAVES,
    HB_QUANTILE_LEAVES,
    HB_HUBER_LEAVES,
    HB_EXPECTILE_LEAVES
} hb_leaf_rule;

typedef struct hb_joint_loss hb_joint_loss;

struct hb_loss {
    const char *name;
    const char *default_metric;
    hb_task_kind task;
    bool takes_wide_labels; /* of several parts, which `prepare` then checks */
    bool has_constant_hessian;
    hb_leaf_rule leaf_rule;
    int formula; /* see formulas.h */
    /* Fills in the objective. The caller releases its base scores, even after a failure. */
    hornbeam_status (*prepare)(const hb_row_set *rows, hb_reducer reducer, hb_objective *objective,
                               hornbeam_error *error);
    /* Checks the labels of an evaluation set. NULL if any finite label will do. */
    hornbeam_status (*check_labels)(const hb_row_set *rows, const hb_objective *objective,
                                    hornbeam_error *error);
    /* Unweighted, laid out as the scores are. Indexed by hb_isa. */
    void (*const *gradients)(const hb_strip *strip, hb_gradient *gradients);
    const hb_joint_loss *joint; /* in place of those; see joint.h */
};

const hb_loss *hb_loss_at(int64_t index);
/* The name of loss number `index`, or NULL past the last one. The first is the default. */
const char *hb_loss_name(int64_t index);

/* Release the objective even after a failure. */
hornbeam_status hb_objective_prepare(const hb_loss_settings *settings, const hb_row_set *rows,
                                     hb_reducer reducer, hb_objective *objective,
                                     hornbeam_error *error);
void hb_objective_release(hb_objective *objective);

/* For `prepare`: gives the objective its outputs, with base scores of zero and plain terms. */
hornbeam_status hb_objective_shape(hb_objective *objective, const hb_row_set *rows,
                                   int64_t n_outputs, hb_link link, hornbeam_error *error);
void hb_objective_choose_unit(hb_objective *objective, double largest_gradient);

/* Whether the Hessians stand in for ones that vanish, in places or everywhere. */
static inline bool hb_is_robust(const hb_loss *loss)
{
    return loss->leaf_rule == HB_QUANTILE_LEAVES || loss->leaf_rule == HB_HUBER_LEAVES;
}

/* A classifier's answers are its classes under softmax, and otherwise each output's no and yes. */
int64_t hb_n_answers(const hb_objective *objective);
/* Adds up, in fixed point, the weight of the rows that give each answer. */
hornbeam_status hb_weigh_answers(const hb_objective *objective, const hb_row_set *rows,
                                 hb_reducer reducer, int64_t *weights, hornbeam_error *error);

/* Checks that the labels and baselines of some rows suit the objective. */
hornbeam_status hb_objective_check(const hb_objective *objective, const hb_row_set *rows,
                                   hornbeam_error *error);

#endif
