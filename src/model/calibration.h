/* What turns a model's predictions into intervals or sets: how badly it missed rows that it was not
 * fitted to. This is split conformal prediction. Of n such misses, the ceil((n + 1) c)-th smallest
 * bounds a new row's miss with a chance of at least c. */
#ifndef HB_MODEL_CALIBRATION_H
#define HB_MODEL_CALIBRATION_H

#include "model/forest.h"

enum { HB_MAX_KNOTS = 8 };

typedef struct hb_ranked_miss {
    int64_t rank; /* among all the misses, from 1 */
    double size;
} hb_ranked_miss;

/* The misses of one output, or of a classifier.
 *
 * A number's miss is |label - prediction| / exp(curve(prediction) + spread(row)). A class's is 0 if
 * it is the likeliest, and otherwise 1 less its probability; the curve and the spread are unused.
 */
typedef struct hb_misses {
    hb_ranked_miss *ranked; /* some of them, rising, and ending with the largest */
    int64_t n_ranked;
    int64_t n_knots; /* of the curve, which is straight between them and flat beyond */
    double predictions[HB_MAX_KNOTS];
    double heights[HB_MAX_KNOTS];
    hb_forest spread; /* on the model's features */
} hb_misses;

/* Zeroed, it is none. */
typedef struct hb_calibration {
    bool is_of_classes;
    int64_t count; /* 1 for classes, and otherwise one for each output */
    hb_misses *outputs;
} hb_calibration;

/* Release the calibration even after a failure. */
hornbeam_status hb_calibration_init(hb_calibration *calibration, bool is_of_classes, int64_t count,
                                    int64_t n_features, hornbeam_error *error);
hornbeam_status hb_calibration_copy(const hb_calibration *source, hb_calibration *copy,
                                    hornbeam_error *error);
void hb_calibration_release(hb_calibration *calibration);

/* Checks that it suits a forest with that link and so many outputs. */
hornbeam_status hb_calibration_check(const hb_calibration *calibration, hb_link link,
                                     int64_t n_outputs, hornbeam_error *error);

double hb_curve_at(const hb_misses *misses, double prediction);

/* Infinite when the misses are too few to vouch for that coverage. */
double hb_miss_bound(const hb_misses *misses, double coverage);

/* `chances` are a row's predictions: one for two classes, otherwise one for each. */
double hb_class_miss(const double *chances, int64_t n_outputs, int64_t label);

#endif
