/* What the features that look a number up share. */
#ifndef HB_ENCODE_LOOK_UP_H
#define HB_ENCODE_LOOK_UP_H

#include "encode/column.h"
#include "encode/feature.h"

#include <math.h>

enum { HB_LOOK_UP_ROWS = 256 };

/* How many values a category has: its levels, missing and unseen. */
static inline int64_t hb_category_radix(const hb_schema *schema, int32_t column)
{
    return HB_CATEGORY_VALUES + hb_levels_count(hb_schema_column(schema, column)->levels);
}

/* A category's value as a place in a look-up table of `radix` numbers. A matrix's codes may be any
 * number: those out of range are unseen. */
static inline int64_t hb_digit_of_code(double code, int64_t radix)
{
    if (code >= 0 && code < (double)(radix - HB_CATEGORY_VALUES))
        return HB_CATEGORY_VALUES + (int64_t)code;
    return isnan(code) && !hb_is_unseen(code) ? HB_CATEGORY_MISSING : HB_CATEGORY_UNSEEN;
}

/* Why a feature's keys cannot be searched, or NULL. */
const char *hb_keys_fault(const hb_feature *feature);

/* Up to HB_LOOK_UP_ROWS values, for a feature whose `numbers` end with the value for an unknown key
 * and then one for each of its keys. */
void hb_look_up_keys(const hb_feature *feature, const uint64_t *keys, int64_t count,
                     double *values);

#endif
