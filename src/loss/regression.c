#include "loss/preparations.h"

#include "base/limits.h"
#include "loss/labels.h"
#include "loss/regression.h"

/* Of a normal law: its deviation over its median distance from the middle, and over its density
 * there. */
static const double DEVIATION_PER_DISTANCE = 1.4826;
static const double DEVIATION_PER_DENSITY = 2.5066;
/* In deviations. Under normal noise, this loses 5% of the efficiency of the squared error. */
static const double HUBER_DELTA = 1.345;
/* Of sizes of outputs. Beyond it, the smaller one's gradients would round to nothing. */
static const double WIDEST_RATIO = 1e20;
enum { MOST_EXPECTILE_STEPS = 100 };

typedef struct start {
    double score;
    double size; /* of the largest gradient, roughly */
} start;

typedef hornbeam_status (*starter)(const hb_labels *labels, hb_terms *terms, start *found,
                                   hornbeam_error *error);

static double target_of(const hb_labels *labels, int64_t row, const void *context)
{
    (void)context;
    return hb_target_at(labels, row);
}

static hornbeam_status start_at_mean(const hb_labels *labels, hb_terms *terms, start *found,
                                     hornbeam_error *error)
{
    found->score = terms->centre;
    if (labels->rows->baseline != NULL)
        HB_TRY(hb_mean_of(labels, target_of, NULL, &found->score, error));
    return hb_largest_distance(labels, found->score, &found->size, error);
}

/* The median, and a deviation that outliers do not sway. */
static hornbeam_status start_at_middle(const hb_labels *labels, hb_terms *terms, start *found,
                                       hornbeam_error *error)
{
    HB_TRY(hb_target_quantile(labels, 0.5, &terms->middle, error));
    HB_TRY(hb_typical_distance(labels, terms->middle, &terms->deviation, error));
    terms->deviation *= DEVIATION_PER_DISTANCE;
    found->score = terms->middle;
    return HORNBEAM_OK;
}

static hornbeam_status start_at_quantile(const hb_labels *labels, hb_terms *terms, start *found,
                                         hornbeam_error *error)
{
    HB_TRY(start_at_middle(labels, terms, found, error));
    found->size = terms->slope = DEVIATION_PER_DENSITY * terms->deviation;
    if (terms->level == 0.5)
        return HORNBEAM_OK;
    return hb_target_quantile(labels, terms->level, &found->score, error);
}

static hornbeam_status start_huber(const hb_labels *labels, hb_terms *terms, start *found,
                                   hornbeam_error *error)
{
    HB_TRY(start_at_middle(labels, terms, found, error));
    HB_TRY(hb_largest_distance(labels, found->score, &found->size, error));
    if (terms->delta == 0)
        terms->delta = terms->deviation > 0 ? HUBER_DELTA * terms->deviation : 1;
    terms->deviation = fmax(terms->deviation, terms->delta / HUBER_DELTA);
    found->size = fmin(found->size, terms->delta);
    return HORNBEAM_OK;
}

typedef struct expectile_guess {
    double score;
    double level;
} expectile_guess;

static double side_weight_of(const hb_labels *labels, int64_t row, const void *context)
{
    const expectile_guess *guess = context;
    return hb_side_weight(guess->score - hb_target_at(labels, row), guess->level);
}

static double side_pull_of(const hb_labels *labels, int64_t row, const void *context)
{
    const expectile_guess *guess = context;
    return side_weight_of(labels, row, guess) * (hb_target_at(labels, row) - guess->score);
}

/* Newton's method is exact once no row changes sides. */
static hornbeam_status start_at_expectile(const hb_labels *labels, hb_terms *terms, start *found,
                                          hornbeam_error *error)
{
    HB_TRY(start_at_mean(labels, terms, found, error));
    double last_weight = 0;
    for (int step = 0; step < MOST_EXPECTILE_STEPS; step++) {
        const expectile_guess guess = {found->score, terms->level};
        double weight = 0;
        double pull = 0;
        HB_TRY(hb_mean_of(labels, side_weight_of, &guess, &weight, error));
        if (weight == last_weight)
            break;
        HB_TRY(hb_mean_of(labels, side_pull_of, &guess, &pull, error));
        found->score += pull / weight;
        last_weight = weight;
    }
    return HORNBEAM_OK;
}

static hornbeam_status start_outputs(const hb_row_set *rows, hb_reducer reducer, starter start_one,
                                     hb_objective *objective, hornbeam_error *error)
{
    double largest = 0x1p-400;
    double smallest = INFINITY;
    for (int64_t output = 0; output < objective->n_outputs; output++) {
        const hb_labels labels = {rows, reducer, objective->settings.cancel, output};
        hb_terms *terms = &objective->terms[output];
        start found = {0};
        HB_TRY(hb_mean_of(&labels, NULL, NULL, &terms->centre, error));
        HB_TRY(start_one(&labels, terms, &found, error));
        objective->base_scores[output] = found.score;
        largest = fmax(largest, found.size);
        smallest = found.size > 0 ? fmin(smallest, found.size) : smallest;
    }
    if (objective->n_outputs > 1 && largest > WIDEST_RATIO * smallest)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "one column of labels varies by %g and another by %g; rescale them to "
                       "within a factor of %g",
                       largest, smallest, WIDEST_RATIO);
    hb_objective_choose_unit(objective, largest);
    return HORNBEAM_OK;
}

/* An output for each level, or else for each part of the labels. */
static hornbeam_status shape_by_levels(const hb_row_set *rows, hb_objective *objective,
                                       hornbeam_error *error)
{
    const hb_loss_settings *settings = &objective->settings;
    if (settings->n_levels <= 1)
        return hb_objective_shape(objective, rows, rows->label_width, HB_LINK_IDENTITY, error);
    if (rows->label_width > 1)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "several levels in quantile need one label for each row, since the model "
                       "sorts all its outputs; fit a model for each column of labels");
    if (settings->n_levels > HB_MAX_OUTPUTS)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT, "quantile has more than %d levels",
                       HB_MAX_OUTPUTS);
    HB_TRY(hb_objective_shape(objective, rows, settings->n_levels, HB_LINK_SORT, error));
    for (int64_t output = 0; output < objective->n_outputs; output++)
        objective->terms[output].level = settings->levels[output];
    return HORNBEAM_OK;
}

hornbeam_status hb_prepare_squared_error(const hb_row_set *rows, hb_reducer reducer,
                                         hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(hb_objective_shape(objective, rows, rows->label_width, HB_LINK_IDENTITY, error));
    return start_outputs(rows, reducer, start_at_mean, objective, error);
}

hornbeam_status hb_prepare_quantile(const hb_row_set *rows, hb_reducer reducer,
                                    hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(shape_by_levels(rows, objective, error));
    return start_outputs(rows, reducer, start_at_quantile, objective, error);
}

hornbeam_status hb_prepare_absolute_error(const hb_row_set *rows, hb_reducer reducer,
                                          hb_objective *objective, hornbeam_error *error)
{
    if (objective->settings.n_levels > 0)
        return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                       "the loss \"absolute_error\" fits the median; quantile needs the loss "
                       "\"quantile\"");
    return hb_prepare_quantile(rows, reducer, objective, error);
}

hornbeam_status hb_prepare_huber(const hb_row_set *rows, hb_reducer reducer,
                                 hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(hb_objective_shape(objective, rows, rows->label_width, HB_LINK_IDENTITY, error));
    return start_outputs(rows, reducer, start_huber, objective, error);
}

hornbeam_status hb_prepare_expectile(const hb_row_set *rows, hb_reducer reducer,
                                     hb_objective *objective, hornbeam_error *error)
{
    HB_TRY(shape_by_levels(rows, objective, error));
    return start_outputs(rows, reducer, start_at_expectile, objective, error);
}
