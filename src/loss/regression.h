/* Losses of the difference d = score - label. Every Hessian but the expectile's is 1, since the
 * true ones vanish; the leaves are made exact afterwards. */
#ifndef HB_LOSS_REGRESSION_H
#define HB_LOSS_REGRESSION_H

#include "loss/objective.h"

HB_SHARED double hb_clip(double value, double limit)
{
    value = value > limit ? limit : value;
    return value < -limit ? -limit : value;
}

/* What a difference weighs: 1 on both sides at the level of one half. */
HB_SHARED double hb_side_weight(double difference, double level)
{
    return 2 * (difference > 0 ? 1 - level : level);
}

/* loss = d^2 / 2 */
HB_SHARED hb_gradient hb_squared_error_gradient(double score, double label, const hb_terms *terms)
{
    const hb_gradient result = {1.0F, (float)((score - label) * terms->inverse_unit)};
    return result;
}
HB_GRADIENTS_BY_OUTPUT(squared_error)

/* loss = slope * side weight * |d| / 2. The slope is about the inverse of the labels' density, so
 * that gains and Newton steps are in the labels' units. A label that is met exactly pulls neither
 * way. */
HB_SHARED hb_gradient hb_quantile_gradient(double score, double label, const hb_terms *terms)
{
    const double side = (score > label ? 1 - terms->level : 0) - (score < label ? terms->level : 0);
    const hb_gradient result = {1.0F, (float)(side * (terms->slope * terms->inverse_unit))};
    return result;
}
HB_GRADIENTS_BY_OUTPUT(quantile)

/* The same, at the level of one half. */
HB_SHARED void hb_absolute_error_gradients_loop(const hb_strip *strip,
                                                hb_gradient *restrict gradients)
{
    hb_quantile_gradients_loop(strip, gradients);
}

/* loss = d^2 / 2 up to |d| = delta, and a straight line beyond */
HB_SHARED hb_gradient hb_huber_gradient(double score, double label, const hb_terms *terms)
{
    const hb_gradient result = {
        1.0F, (float)(hb_clip(score - label, terms->delta) * terms->inverse_unit)};
    return result;
}
HB_GRADIENTS_BY_OUTPUT(huber)

/* loss = side weight * d^2 / 2 */
HB_SHARED hb_gradient hb_expectile_gradient(double score, double label, const hb_terms *terms)
{
    const double weight = hb_side_weight(score - label, terms->level);
    const hb_gradient result = {(float)weight,
                                (float)(weight * (score - label) * terms->inverse_unit)};
    return result;
}
HB_GRADIENTS_BY_OUTPUT(expectile)

#endif
