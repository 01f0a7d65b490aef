/* Features that learn from the labels, such as target statistics. A dataset holds none, so each
 * fit derives its own from the rows that it is fitted to, and hold-outs leak nothing. */
#ifndef HB_BIN_DERIVE_H
#define HB_BIN_DERIVE_H

#include "bin/dataset.h"

enum { HB_MAX_COMBINED = 4 };

/* Categorical columns whose levels are taken together. */
typedef struct hb_combination {
    int32_t columns[HB_MAX_COMBINED];
    int32_t n_columns;
} hb_combination;

typedef struct hb_derivation {
    int64_t n_classes;        /* 0 when the labels are numbers */
    const uint8_t *is_fitted; /* a flag for each row, or NULL for all */
    uint64_t seed;
    const hb_combination *combinations;
    int64_t n_combinations;
    bool keeps_levels; /* even of large categories, since a test of significance needs them */
    const double
        *stand_ins; /* NULL, or numbers to learn from in place of the labels: [part][row] */
    int64_t n_stand_ins;
} hb_derivation;

/* Makes a dataset of the same rows with the base's features and then the derived ones. A fitted
 * row's values never depend on its own label; other rows get what the schema will give new rows.
 * `derived` is NULL when there is nothing to derive, and may borrow from the base. */
hornbeam_status hb_dataset_derive(const hornbeam_dataset *base, const hb_derivation *derivation,
                                  const hb_binning_job *job, hornbeam_dataset **derived,
                                  hornbeam_error *error);
void hb_derived_dataset_free(hornbeam_dataset *derived);

/* Whether hb_choose_combinations could find any. */
bool hb_has_combinations(const hornbeam_dataset *base);

/* Picks up to `most` combinations that explain what a model without them left unexplained.
 * `residuals` has one for each row, from a model that was not fitted to it, or NaN. */
hornbeam_status hb_choose_combinations(const hornbeam_dataset *base, const double *residuals,
                                       const hb_binning_job *job, int64_t most,
                                       hb_combination *chosen, int64_t *n_chosen,
                                       hornbeam_error *error);

#endif
