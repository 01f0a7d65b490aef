/* Metrics: what is measured on an evaluation set after each round. */
#ifndef HB_LOSS_METRIC_H
#define HB_LOSS_METRIC_H

#include "loss/joint_metric.h"
#include "loss/labels.h"
#include "loss/loss.h"
#include "loss/sweep.h"

typedef struct hb_metric hb_metric;

/* A whole set's scores on the host, output by output. */
typedef struct hb_scored_rows {
    const hb_metric *metric;
    const hb_objective *objective;
    const hb_row_set *rows;
    const double *scores;
} hb_scored_rows;

/* Adds the terms of a metric of joint_metric.h to two sums: of their values, and of their weights.
 */
typedef hornbeam_status hb_joint_sums(const hb_scored_rows *scored, hb_exact_sum *sums,
                                      hornbeam_error *error);

/* Either a function of all rows together, or of a few weighted means of values for each row. The
 * second kind is taken for each output, and averaged. */
struct hb_metric {
    const char *name;
    hb_task_kind suits;
    hb_label_domain domain;
    bool is_users; /* then it sees rows in the caller's order, and no back end can sum it */
    bool higher_is_better;
    bool needs_two_classes;
    bool spans_outputs;   /* a row's value covers them all */
    bool spans_softmax;   /* the same, but only under that link */
    int64_t n_more_means; /* beyond the first */
    int formula;          /* see formulas.h */
    void (*const *row_values)(const hb_strip *strip, double *values); /* indexed by hb_isa */
    hb_joint_sums *sum_jointly; /* these two in place of `formula` and `row_values` */
    hb_joint_formula joint_formula;
    bool takes_cut_off;
    int64_t cut_off; /* how many of a query's ranks count; 0 for all */
    /* NULL for the first mean itself. NaN leaves the output out of the average. */
    double (*finish)(const double *means, const hb_objective *objective);
    hornbeam_status (*of_all_rows)(const hb_scored_rows *scored, double *value,
                                   hornbeam_error *error);
    hb_sweep sweep; /* what that function does, if a GPU can do the same */
};

/* Metric number `index`, or NULL past the last one. */
const hb_metric *hb_metric_at(int64_t index);
const char *hb_metric_name(int64_t index);

hornbeam_status hb_metric_check(const hb_metric *metric, const hb_objective *objective,
                                hornbeam_error *error);
hornbeam_status hb_metric_check_labels(const hb_metric *metric, const hb_objective *objective,
                                       const hb_row_set *rows, hornbeam_error *error);

/* How many sums over rows a metric of the second kind takes. */
int64_t hb_metric_n_sums(const hb_metric *metric, const hb_objective *objective);
/* Points a strip at the values of sum number `sum`. */
static inline hb_strip hb_strip_for_sum(hb_strip strip, const hb_metric *metric, int64_t sum)
{
    strip.output = sum / (1 + metric->n_more_means);
    strip.mean = sum % (1 + metric->n_more_means);
    return strip;
}
/* Adds a strip's values to every sum. `weights` may be NULL. */
void hb_metric_add_strip(const hb_metric *metric, hb_isa isa, hb_strip strip, const float *weights,
                         hb_exact_sum *sums);
double hb_metric_from_sums(const hb_metric *metric, const hb_objective *objective,
                           const hb_exact_sum *sums, double total_weight);

/* The strip that starts at row `first`. */
hb_strip hb_strip_of(const hb_scored_rows *scored, int64_t first);

hornbeam_status hb_sweep_all_rows(const hb_scored_rows *scored, double *value,
                                  hornbeam_error *error);
/* `sums` has each output's terms and then its whole. Outputs with an empty side are left out. */
hornbeam_status hb_average_sweeps(const hb_metric *metric, const hb_objective *objective,
                                  const hb_exact_sum *sums, double *value, hornbeam_error *error);

#endif
