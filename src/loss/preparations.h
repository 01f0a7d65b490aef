/* How the row-wise losses check their labels and find their starting scores. The table in
 * formulas.h names one for each loss, and several losses may share it. */
#ifndef HB_LOSS_PREPARATIONS_H
#define HB_LOSS_PREPARATIONS_H

#include "loss/loss.h"

typedef hornbeam_status hb_preparation(const hb_row_set *rows, hb_reducer reducer,
                                       hb_objective *objective, hornbeam_error *error);
typedef hornbeam_status hb_label_check(const hb_row_set *rows, const hb_objective *objective,
                                       hornbeam_error *error);

/* regression.c */
hb_preparation hb_prepare_squared_error;
hb_preparation hb_prepare_absolute_error;
hb_preparation hb_prepare_huber;
hb_preparation hb_prepare_quantile;
hb_preparation hb_prepare_expectile;

/* counts.c */
hb_preparation hb_prepare_counts;
hb_label_check hb_check_counts;

/* classification.c */
hb_preparation hb_prepare_log_loss;
hb_preparation hb_prepare_focal;
hb_label_check hb_check_answers;

#endif
