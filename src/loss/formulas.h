/* The tables of row-wise losses and metrics, from which a GPU's kernels are made too. */
#ifndef HB_LOSS_FORMULAS_H
#define HB_LOSS_FORMULAS_H

#include "loss/aft.h"
#include "loss/class_metrics.h"
#include "loss/counts.h"
#include "loss/focal.h"
#include "loss/number_metrics.h"

/* A row is a loss's name, its default metric, and the other fields of its hb_loss, hb_NAME. Its
 * formula is the function hb_NAME_gradients_loop. The first is the default. */
/* clang-format off */
#define HB_ROW_LOSSES(X) \
    X(squared_error, "rmse", .prepare = hb_prepare_squared_error, .has_constant_hessian = true) \
    X(absolute_error, "mae", .prepare = hb_prepare_absolute_error, HB_ROBUST(HB_QUANTILE_LEAVES)) \
    X(huber, "huber", .prepare = hb_prepare_huber, HB_ROBUST(HB_HUBER_LEAVES)) \
    X(quantile, "pinball", .prepare = hb_prepare_quantile, HB_ROBUST(HB_QUANTILE_LEAVES)) \
    X(expectile, "expectile", .prepare = hb_prepare_expectile, .leaf_rule = HB_EXPECTILE_LEAVES) \
    X(poisson, "poisson_deviance", HB_OF_COUNTS) \
    X(gamma, "gamma_deviance", HB_OF_COUNTS, .has_constant_hessian = true) \
    X(tweedie, "tweedie_deviance", HB_OF_COUNTS) \
    X(log_loss, "log_loss", .prepare = hb_prepare_log_loss, HB_OF_CLASSES) \
    X(focal, "log_loss", .prepare = hb_prepare_focal, HB_OF_CLASSES)

#define HB_ROBUST(rule) .has_constant_hessian = true, .leaf_rule = (rule)
#define HB_OF_COUNTS \
    .prepare = hb_prepare_counts, .check_labels = hb_check_counts, .leaf_rule = HB_LOG_LEAVES
#define HB_OF_CLASSES .task = HB_TASK_CLASSES, .check_labels = hb_check_answers

/* Three losses share the last formula, and aft.c has their fields. */
#define HB_LOSS_FORMULAS(X) HB_ROW_LOSSES(X) X(aft, "aft")

/* A metric's formula is the function hb_NAME_values_loop, and metric.c has its fields. */
#define HB_METRIC_FORMULAS(X) \
    X(rmse) X(mae) X(mape) X(r2) X(pinball) X(huber) X(expectile) \
    X(poisson_deviance) X(gamma_deviance) X(tweedie_deviance) \
    X(log_loss) X(brier) X(accuracy) X(confusion) X(aft)
/* clang-format on */

#define HB_DECLARE_LOSS(name, ...) extern const hb_loss hb_##name;
HB_ROW_LOSSES(HB_DECLARE_LOSS)

#define HB_NUMBER_LOSS(name, ...) HB_GRADIENTS_##name,
#define HB_NUMBER_METRIC(name) HB_VALUES_##name,
enum { HB_NO_FORMULA, HB_LOSS_FORMULAS(HB_NUMBER_LOSS) HB_METRIC_FORMULAS(HB_NUMBER_METRIC) };

/* The first of each pair compiles its formula for every
 * instruction set, and the second fills the fields that name it. */
#define HB_COMPILE_GRADIENTS(name)                                                                 \
    HB_VECTORISE(hb_##name##_gradients, (const hb_strip *strip, hb_gradient *gradients),           \
                 (strip, gradients))
#define HB_GRADIENTS(name) .formula = HB_GRADIENTS_##name, .gradients = hb_##name##_gradients

#define HB_COMPILE_VALUES(name)                                                                    \
    HB_VECTORISE(hb_##name##_values, (const hb_strip *strip, double *values), (strip, values))
#define HB_VALUES(name) .formula = HB_VALUES_##name, .row_values = hb_##name##_values

#endif
