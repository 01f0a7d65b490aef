#include "boost/params.h"

#include "base/hash.h"
#include "base/limits.h"
#include "base/random.h"
#include "boost/listed_help.h"
#include "boost/param_declaration.h"
#include "boost/user_metrics.h"
#include "loss/metric.h"
#include "tree/grower.h"

#include <float.h>

static const char *grow_policy_name(int64_t index)
{
    static const char *const names[] = {[HB_DEPTHWISE] = "depthwise",
                                        [HB_LEAFWISE] = "leafwise",
                                        [HB_SYMMETRIC] = "symmetric",
                                        NULL};
    return names[index];
}

static const char *effort_name(int64_t index)
{
    static const char *const names[] = {"fast", "balanced", "best", NULL};
    return names[index];
}

static const char *split_selection_name(int64_t index)
{
    static const char *const names[] = {"gain", "inference", "random", NULL};
    return names[index];
}

static const char *sampling_name(int64_t index)
{
    static const char *const names[] = {"uniform", "gradient", "bootstrap", NULL};
    return names[index];
}

static const char *class_weight_name(int64_t index)
{
    return index == 0 ? "balanced" : NULL;
}

static const char *boosting_name(int64_t index)
{
    static const char *const names[] = {"plain", "dart", "forest", NULL};
    return names[index];
}

const declaration hb_declarations[HB_N_PARAMS] = {
    [HB_LOSS] = {"loss", CHOICE, 0, 0, hb_loss_name, NULL},
    [HB_QUANTILE] = {"quantile", NUMBERS, 1e-6, 1 - 1e-6, NULL,
                     "The level of a quantile or an expectile, or a rising list of them, each with "
                     "its own output. Auto: 0.5."},
    [HB_HUBER_DELTA] = {"huber_delta", POSITIVE, 0, 1e100, NULL,
                        "The error, in the label's units, beyond which Huber's loss is a straight "
                        "line. Auto: twice the labels' median distance from their median."},
    [HB_TWEEDIE_POWER] = {"tweedie_power", NUMBER, 1, 2, NULL,
                          "The power of the mean that Tweedie's variance follows: 1 is Poisson's, "
                          "and 2 the gamma's. Auto: 1.5."},
    [HB_FOCAL_GAMMA] = {"focal_gamma", NUMBER, 0, 10, NULL,
                        "How strongly the focal loss discounts rows that are already right; 0 is "
                        "the log loss. Auto: 2."},
    [HB_CLASS_WEIGHT] =
        {"class_weight", NUMBERS, 0, 1e100, class_weight_name,
         "What the weights of each class's rows are multiplied by, or \"balanced\", "
         "which gives all classes the same total. Auto: 1."},
    [HB_AFT_SCALE] = {"aft_scale", NUMBER, 1e-4, 100, NULL,
                      "The spread of the log of the time, in an accelerated failure time. Auto: "
                      "that of a quick model's errors on held-out rows."},
    [HB_N_ESTIMATORS] =
        {"n_estimators", WHOLE, 1, HB_MAX_ROUNDS, NULL,
         "Rounds of one plain model, each a tree for every output. Auto: the fit validates itself, "
         "and averages several kinds of tree, each with its own rounds."},
    [HB_EFFORT] =
        {"effort", CHOICE, 0, 0, effort_name,
         "What an automatic fit may spend: \"fast\", \"balanced\" or \"best\". Auto: balanced."},
    [HB_LEARNING_RATE] = {"learning_rate", POSITIVE, 0, 100, NULL,
                          "The share of its Newton step that each leaf takes. Auto: 12 divided by "
                          "n_estimators, from 0.01 (0.04 with early stopping) to 0.3."},
    [HB_GROW_POLICY] = {"grow_policy", CHOICE, 0, 0, grow_policy_name,
                        "\"depthwise\" splits level by level, \"leafwise\" the best leaf first, "
                        "and \"symmetric\" a whole level by one test. Auto: leafwise if max_leaves "
                        "is a number, otherwise depthwise."},
    [HB_MAX_DEPTH] = {"max_depth", LIMIT, 1, HB_NO_LIMIT, NULL,
                      "The most splits between the root and a leaf. Auto: 6, or none if leaves "
                      "are limited."},
    [HB_MAX_LEAVES] = {"max_leaves", LIMIT, 2, HB_NO_LIMIT, NULL,
                       "The most leaves in a tree. Auto: 31 for leafwise growth, otherwise none."},
    [HB_MAX_BINS_PARAM] = {"max_bins", WHOLE, 2, HB_MAX_BINS - 1, NULL,
                           "The most bins for a column, beside the one for missing values. "
                           "Auto: 255."},
    [HB_L2_REGULARIZATION] = {"l2_regularization", NUMBER, 0, 1e15, NULL,
                              "Added to each leaf's sum of Hessians. Auto: 1, or 0 for constant "
                              "leaves that are quantiles, and less with a small huber_delta."},
    [HB_L1_REGULARIZATION] = {"l1_regularization", NUMBER, 0, 1e300, NULL,
                              "Taken from the size of each leaf's sum of gradients. Auto: 0."},
    [HB_MIN_CHILD_WEIGHT] = {"min_child_weight", NUMBER, 0, 1e15, NULL,
                             "The least sum of Hessians in a leaf. Auto: 1, or for quantiles and "
                             "Huber's loss a thirtieth of the rows, from 1 to 20."},
    [HB_MIN_SAMPLES_LEAF] = {"min_samples_leaf", WHOLE, 1, HB_MAX_TRAINING_ROWS, NULL,
                             "The fewest rows in a leaf, of those drawn for its tree. Auto: 1."},
    [HB_MIN_SPLIT_GAIN] = {"min_split_gain", NUMBER, 0, 1e300, NULL,
                           "The gain that a split must exceed, as XGBoost's gamma; in a symmetric "
                           "tree, the gain of a whole level. Auto: 0."},
    [HB_SAMPLING] = {"sampling", CHOICE, 0, 0, sampling_name,
                     "How rows are drawn: \"uniform\", \"gradient\" (by the size of their "
                     "gradients) or \"bootstrap\" (with replacement). Auto: uniform."},
    [HB_SUBSAMPLE] = {"subsample", POSITIVE, 0, 1, NULL,
                      "The draws for a tree, as a share of the rows. Auto: 1, or 0.3 if they are "
                      "drawn by gradient."},
    [HB_COLSAMPLE] = {"colsample", POSITIVE, 0, 1, NULL,
                      "The share of a tree's columns that each node looks at. Auto: 1."},
    [HB_COLSAMPLE_PER_TREE] = {"colsample_per_tree", POSITIVE, 0, 1, NULL,
                               "The share of the columns that each tree may use. Auto: 1."},
    [HB_SPLIT_SELECTION] =
        {"split_selection", CHOICE, 0, 0, split_selection_name,
         "\"gain\" takes the split with the largest gain. \"inference\" picks the column by "
         "p-value, which is fair to columns with few values, and stops at alpha. \"random\" takes "
         "the best of one random cut for each column. Auto: gain, or "
         "in an automatic fit both gain and random."},
    [HB_ALPHA] = {"alpha", POSITIVE, 0, 1, NULL,
                  "With inference, the significance level that a split must reach; 1 never stops "
                  "one. It is refused unless split_selection is set. Auto: 0.05."},
    [HB_MONOTONE_CONSTRAINTS] = {"monotone_constraints", NUMBERS, -1, 1, NULL,
                                 "For each column, 1 if predictions may only rise with it, -1 if "
                                 "they may only fall, or 0. Auto: none."},
    [HB_INTERACTION_CONSTRAINTS] = {"interaction_constraints", LISTS, 0, HB_MAX_COLUMNS, NULL,
                                    "Groups of columns. A path from a root to a leaf reads one "
                                    "column, or columns of one group. Auto: none."},
    [HB_MAX_LEAF_STEP] =
        {"max_leaf_step", POSITIVE, 0, 1e300, NULL,
         "The most that a leaf may move a raw score, before the learning rate. Auto: no limit."},
    [HB_COLUMN_WEIGHTS] = {"column_weights", NUMBERS, 0, 1e100, NULL,
                           "For each column, its relative chance of being drawn by colsample and "
                           "colsample_per_tree; 0 leaves it out. Auto: 1."},
    [HB_COLUMN_PENALTIES] = {"column_penalties", NUMBERS, 0, 1, NULL,
                             "For each column, the share of their gain that its splits lose; 1 "
                             "leaves it out. Auto: 0."},
    [HB_CUT_POINTS] = {"cut_points", LISTS, -DBL_MAX, DBL_MAX, NULL,
                       "For each column, the only values at which it may be split; an empty list "
                       "leaves that to max_bins. Auto: none."},
    [HB_LINEAR_LEAVES] =
        {"linear_leaves", WHOLE, 0, 1, NULL,
         "If true (1), each leaf fits a line to the numeric columns on its path. Auto: false."},
    [HB_VECTOR_LEAVES] = {"vector_leaves", WHOLE, 0, 1, NULL,
                          "If true (1), a round has one tree for all the outputs, rather than one "
                          "for each. Auto: false."},
    [HB_BOOSTING] = {"boosting", CHOICE, 0, 0, boosting_name,
                     "\"plain\" fits each round to what the earlier ones leave, \"dart\" drops "
                     "some of those meanwhile, and \"forest\" averages independent rounds, with "
                     "automatic values of its own. Auto: plain."},
    [HB_DROP_RATE] = {"drop_rate", NUMBER, 0, 1, NULL,
                      "With DART, the chance that a round drops any one earlier round. Auto: 0.1, "
                      "but at most 50 rounds on average."},
    [HB_DROP_FREQUENCY] = {"drop_frequency", NUMBER, 0, 1, NULL,
                           "With DART, the share of the rounds that drop others. Auto: 0.5."},
    [HB_CATEGORICAL_FEATURES] = {"categorical_features", POSITIONS, 0, HB_MAX_COLUMNS, NULL,
                                 "Columns of numbers that are category codes. Auto: only columns "
                                 "whose type says so."},
    [HB_TEXT_FEATURES] =
        {"text_features", POSITIONS, 0, HB_MAX_COLUMNS, NULL,
         "Columns of strings that are free text, not categories. Auto: those that read like it."},
    [HB_EMBEDDING_FEATURES] = {"embedding_features", POSITIONS, 0, HB_MAX_COLUMNS, NULL,
                               "Columns of fixed-length vectors. Auto: those whose type says so."},
    [HB_EARLY_STOPPING_ROUNDS] = {"early_stopping_rounds", LIMIT, 1, HB_MAX_ROUNDS, NULL,
                                  "Stops when the first metric on the last evaluation set has not "
                                  "improved for this many rounds, and drops the rounds after the "
                                  "best one. Auto: none."},
    [HB_EVAL_METRIC] = {"eval_metric", CHOICES, 0, 0, hb_metric_name, NULL},
    [HB_N_JOBS] = {"n_jobs", WHOLE, -1e6, 1e6, NULL,
                   "The most threads; -1 is every core, -2 one fewer. Auto: the cores that "
                   "affinity, the container's quota and OMP_NUM_THREADS allow."},
    [HB_DEVICE] = {"device", DEVICE, 0, 0, NULL,
                   "Where to train: \"cpu\", \"cuda\" or \"cuda:N\". Auto: where the data lies."},
    [HB_RANDOM_STATE] = {"random_state", WHOLE, 0, 0x1p53, NULL,
                         "The seed of every random draw. Auto: 0."},
};

const char *hb_param_name(int64_t index)
{
    return index >= 0 && index < HB_N_PARAMS ? hb_declarations[index].name : NULL;
}

const char *hb_param_help(int64_t index)
{
    if (index == HB_LOSS)
        return hb_loss_help();
    if (index == HB_EVAL_METRIC)
        return hb_metric_help();
    return index >= 0 && index < HB_N_PARAMS ? hb_declarations[index].help : NULL;
}

const char *hb_param_choice(hb_param param, int64_t choice)
{
    return hb_declarations[param].choice(choice);
}

uint64_t hb_param_digest(const hornbeam_params *params, hb_param param)
{
    const hb_param_value *value = &params->values[param];
    const char *(*choice)(int64_t) = hb_declarations[param].choice;
    uint64_t digest = choice == NULL ? hb_double_bits(value->number) : 0;
    for (int64_t index = 0; value->numbers != NULL && index < value->length; index++)
        digest = hb_random_key(digest, hb_double_bits(value->numbers[index]));
    for (int64_t index = 0; value->list != NULL && index < value->length; index++) {
        const char *name = choice != NULL ? choice(value->list[index]) : NULL;
        digest = hb_random_key(digest, name != NULL ? hb_hash(name, (int64_t)strlen(name))
                                                    : (uint64_t)value->list[index]);
    }
    /* Of a function, only its presence can be known. */
    if (param == HB_LOSS && params->user_loss.function != NULL)
        digest = hb_random_key(digest, 1);
    for (int64_t index = 0; param == HB_EVAL_METRIC && index < params->n_user_metrics; index++) {
        const hb_user_metric *user = &params->user_metrics[index];
        digest = hb_random_key(digest ^ hb_hash(user->name, (int64_t)strlen(user->name)),
                               2 * (uint64_t)user->position + user->metric.higher_is_better);
    }
    return digest;
}

const hornbeam_params *hb_params_or_defaults(const hornbeam_params *params)
{
    static const hornbeam_params defaults;
    return params != NULL ? params : &defaults;
}
