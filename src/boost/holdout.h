/* The rows that a trial holds out. */
#ifndef HB_BOOST_HOLDOUT_H
#define HB_BOOST_HOLDOUT_H

#include "bin/blocks.h"

enum { HB_MAX_FOLDS = 8 };

typedef struct hb_holdout {
    int64_t n_folds;                  /* 0 if the rows cannot be divided */
    uint8_t *is_fitted[HB_MAX_FOLDS]; /* a flag for each row of the dataset */
    int64_t *dataset_rows;            /* where each of `rows` is in the dataset; rising */
    hb_row_set rows;                  /* those of all folds, with their fields but no bins */
} hb_holdout;

/* Divides the fitted rows into `n_parts` and holds out up to `n_folds` of those, one at a time.
 * With times, only the latest part is held out. Release the result even after a failure. */
hornbeam_status hb_holdout_choose(const hb_row_set *rows, const uint8_t *is_fitted,
                                  int64_t n_classes, int64_t n_parts, int64_t n_folds,
                                  uint64_t seed, hb_holdout *holdout, hornbeam_error *error);
/* One fold, of the flagged rows. */
hornbeam_status hb_holdout_of(const hb_row_set *rows, const uint8_t *flags, hb_holdout *holdout,
                              hornbeam_error *error);
void hb_holdout_release(hb_holdout *holdout);

#endif
