/* Measuring scores inside the back ends, even those that several boosters make together. So a GPU
 * sends the host a few sums each round, and the scores themselves only when they are wanted. */
#ifndef HB_BOOST_MIXTURE_H
#define HB_BOOST_MIXTURE_H

#include "backend/mixing.h"
#include "boost/booster.h"

/* NULL if the booster's scores are on the host, or if it has been released. */
const hb_mixing_functions *hb_mixing_of(const hb_booster *booster);

hornbeam_status hb_metric_in_backend(const hb_booster *booster, int64_t set, double total_weight,
                                     const hb_metric *metric, double *value, hornbeam_error *error);

/* The weighted mean of some boosters' scores, or each row's score from the fold that held it out.
 * The first booster holds it. */
typedef struct hb_mixture {
    const hb_booster *boosters;
    int64_t n_boosters;
    bool are_folds;
    int64_t set;
    const hb_row_set *rows;
    const int64_t *places; /* of those in the set; NULL if they are all of it */
    const hb_metric *const *metrics;
    int64_t n_metrics;
} hb_mixture;

bool hb_can_measure_mixture(const hb_mixture *mixture);
/* Gives a value for each metric. */
hornbeam_status hb_measure_mixture(const hb_mixture *mixture, double *values,
                                   hornbeam_error *error);

/* These keep the scores that were last measured, and copy them out. Where scores are measured on
 * the host instead, they do nothing. */
hornbeam_status hb_keep_mixture(const hb_booster *first, const hb_row_set *rows,
                                hornbeam_error *error);
hornbeam_status hb_read_kept_mixture(const hb_booster *first, const hb_row_set *rows,
                                     double *scores, hornbeam_error *error);

#endif
