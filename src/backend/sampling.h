/* Drawing rows with weights. A row's gradients and Hessians are multiplied by its weight, which is
 * 0 if it is not drawn, so that their sums stay unbiased. Every back end uses these formulas. */
#ifndef HB_BACKEND_SAMPLING_H
#define HB_BACKEND_SAMPLING_H

#include "backend/cells.h"

#include <stdbool.h>

/* Sizes are counted in classes, eight to a power of two. Class 0 is never drawn. */
enum { HB_SIZE_SHIFT = 20, HB_SIZE_CLASSES = 1 << (31 - HB_SIZE_SHIFT), HB_MAX_COPIES = 12 };

typedef struct hb_row_draw {
    uint64_t key;
    float chance_per_size; /* 0 for the bootstrap */
    /* In the bootstrap, a row has a copy for each of these that its hb_random_for_row exceeds. */
    uint32_t limits[HB_MAX_COPIES];
} hb_row_draw;

/* A row's size is the sum of these over its outputs. The scales make gradients and Hessians about
 * equal on average. The Hessian's part keeps a row that is fitted well from being drawn rarely and
 * with a huge weight. */
HB_SHARED float hb_gradient_size(hb_gradient exact, hb_gradient scale)
{
    return fabsf(exact.gradient) * scale.gradient + 0.25F * (exact.hessian * scale.hessian);
}

HB_SHARED uint32_t hb_size_class(float size)
{
    return (hb_float_bits(size) & INT32_MAX) >> HB_SIZE_SHIFT;
}

HB_SHARED float hb_class_size(uint32_t size_class)
{
    return hb_float_from_bits(size_class << HB_SIZE_SHIFT | 1U << (HB_SIZE_SHIFT - 1));
}

HB_SHARED float hb_weight_by_size(const hb_row_draw *draw, float size, uint32_t row)
{
    const uint32_t size_class = hb_size_class(size);
    const float chance = size_class > 0 ? hb_class_size(size_class) * draw->chance_per_size : 0;
    const float share =
        ((float)(int32_t)(hb_random_for_row(draw->key, row) >> 9) + 0.5F) * 0x1p-23F;
    return share < chance ? 1 / (chance < 1 ? chance : 1) : 0;
}

HB_SHARED float hb_bootstrap_weight(const hb_row_draw *draw, uint32_t row)
{
    const uint32_t random = hb_random_for_row(draw->key, row);
    int32_t n_copies = 0;
    for (int copy = 0; copy < HB_MAX_COPIES; copy++)
        n_copies += random > draw->limits[copy];
    return (float)n_copies;
}

HB_SHARED bool hb_gradient_is_empty(hb_gradient exact)
{
    return (hb_float_bits(exact.hessian) | hb_float_bits(exact.gradient)) << 1 == 0;
}

#endif
