/* Ridge regression, which minimises sum_i c_i (y_i - w.x_i)^2 + PENALTY |w|^2, by dual coordinate
 * ascent (Shalev-Shwartz and Zhang, 2013). With w = sum_i a_i x_i, a step on row i adds
 *
 *     (c_i (y_i - w.x_i) - PENALTY a_i) / (c_i |x_i|^2 + PENALTY)
 *
 * to a_i. The models of all folds, and the one for new rows, are fitted together, one to a lane, so
 * a row is read once for all. The penalty is fixed: choosing it would look at every label. */
#include "bin/linear.h"

#include "base/memory.h"
#include "base/random.h"

#include <assert.h>

enum { LANES = 8, NEW_ROWS = LANES - 1, EPOCHS = 8, ROWS_AT_ONCE = 2048 };

static const float PENALTY = 2;

typedef struct lanes {
    float of[LANES];
} lanes;

typedef struct regression {
    lanes means;
    lanes *coefficients; /* by input */
    lanes *duals;        /* by row */
    float *inputs;
} regression;

typedef struct solver {
    hb_encoding *encoding;
    const hb_design *design;
    lanes teaches[LANES]; /* by fold: 1 in the lanes that learn from it, else 0 */
    regression regressions[HB_MAX_TARGETS];
    int32_t *order;
    int64_t first;   /* the place in that order that has been reached */
    double *numbers; /* [lane][number] of the target being emitted */
    double *values;  /* by row */
} solver;

static float weight_of(const solver *all, int64_t row)
{
    return (float)hb_row_weight(&all->encoding->base->rows, row);
}

static float target_of(const solver *all, int64_t target, int64_t row)
{
    return all->encoding->targets.values[target * all->encoding->base->rows.n_rows + row];
}

/* Each lane is centred on its own rows, or it would see the others' labels through the mean. */
static lanes means_of(const solver *all, int64_t target)
{
    double sums[LANES] = {0}, weights[LANES] = {0};
    for (int64_t index = 0; index < all->encoding->schedule.n_rows; index++) {
        const int32_t row = all->order[index];
        for (int lane = 0; lane < LANES; lane++) {
            const double weight =
                weight_of(all, row) * all->teaches[all->encoding->folds[row]].of[lane];
            sums[lane] += weight * target_of(all, target, row);
            weights[lane] += weight;
        }
    }
    lanes means;
    for (int lane = 0; lane < LANES; lane++)
        means.of[lane] = weights[lane] > 0 ? (float)(sums[lane] / weights[lane]) : 0;
    return means;
}

static inline void add_multiple(lanes *restrict sum, const lanes *restrict term, float factor)
{
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        sum->of[lane] += factor * term->of[lane];
}

static inline lanes *coefficient_at(const regression *fit, const hb_linear_row *inputs,
                                    int64_t index)
{
    return &fit->coefficients[inputs->positions != NULL ? inputs->positions[index] : index];
}

static void learn_row(const solver *all, int64_t target, int32_t row)
{
    const regression *fit = &all->regressions[target];
    hb_linear_row inputs = {.values = fit->inputs};
    all->design->read(all->design->data, row, &inputs);
    lanes scores = fit->means;
    float square = 0;
    for (int64_t index = 0; index < inputs.count; index++) {
        add_multiple(&scores, coefficient_at(fit, &inputs, index), inputs.values[index]);
        square += inputs.values[index] * inputs.values[index];
    }
    const float weight = weight_of(all, row);
    lanes step = all->teaches[all->encoding->folds[row]];
    for (int lane = 0; lane < LANES; lane++)
        step.of[lane] *= (weight * (target_of(all, target, row) - scores.of[lane]) -
                          PENALTY * fit->duals[row].of[lane]) /
                         (weight * square + PENALTY);
    add_multiple(&fit->duals[row], &step, 1);
    for (int64_t index = 0; index < inputs.count; index++)
        add_multiple(coefficient_at(fit, &inputs, index), &step, inputs.values[index]);
}

static hornbeam_status learn_some_rows(void *context, hb_task task)
{
    const solver *all = context;
    const int64_t end = hb_min(all->first + ROWS_AT_ONCE, all->encoding->schedule.n_rows);
    for (int64_t index = all->first; index < end; index++)
        learn_row(all, task.index, all->order[index]);
    return HORNBEAM_OK;
}

static void shuffle(int32_t *rows, int64_t n_rows, uint64_t key)
{
    for (int64_t last = n_rows - 1; last > 0; last--) {
        const uint64_t other = hb_random_key(key, (uint64_t)last) % (uint64_t)(last + 1);
        const int32_t row = rows[other];
        rows[other] = rows[last];
        rows[last] = row;
    }
}

static hornbeam_status score_some_rows(void *context, hb_task task)
{
    const solver *all = context;
    const int64_t end = hb_min((task.index + 1) * ROWS_AT_ONCE, all->encoding->base->rows.n_rows);
    for (int64_t row = task.index * ROWS_AT_ONCE; row < end; row++) {
        const int64_t lane = hb_min(all->encoding->folds[row], NEW_ROWS);
        all->values[row] = all->design->score(all->design->data, row,
                                              all->numbers + lane * all->design->feature.n_numbers);
    }
    return HORNBEAM_OK;
}

static hornbeam_status emit_score(solver *all, const regression *fit, hb_team *team,
                                  hornbeam_error *error)
{
    hb_feature feature = all->design->feature;
    for (int lane = 0; lane < LANES; lane++) {
        double *numbers = all->numbers + lane * feature.n_numbers;
        for (int64_t input = 0; input < all->design->n_inputs; input++)
            numbers[input] = fit->coefficients[input].of[lane];
        all->design->restate(all->design->data, numbers);
    }
    const int64_t n_strips = hb_divide_up(all->encoding->base->rows.n_rows, ROWS_AT_ONCE);
    HB_TRY(hb_team_for(team, n_strips, score_some_rows, all, error));
    feature.numbers = all->numbers + NEW_ROWS * feature.n_numbers;
    return hb_emit_feature(all->encoding, &feature, all->values, error);
}

static hornbeam_status solve(void *context, hb_team *team, hornbeam_error *error)
{
    solver *all = context;
    const hb_encoding *encoding = all->encoding;
    const int64_t n_rows = encoding->schedule.n_rows;
    assert(encoding->n_folds <= NEW_ROWS);
    for (int fold = 0; fold < encoding->n_folds; fold++)
        for (int lane = 0; lane < LANES; lane++)
            all->teaches[fold].of[lane] = hb_fold_teaches(encoding, fold, lane) ? 1 : 0;
    for (int target = 0; target < encoding->targets.width; target++)
        all->regressions[target].means = means_of(all, target);
    for (uint64_t epoch = 0; epoch < EPOCHS; epoch++) {
        shuffle(all->order, n_rows, hb_random_key(encoding->derivation->seed, epoch));
        for (all->first = 0; all->first < n_rows; all->first += ROWS_AT_ONCE)
            HB_TRY(hb_team_for(team, encoding->targets.width, learn_some_rows, all, error));
    }
    for (int target = 0; target < encoding->targets.width; target++)
        HB_TRY(emit_score(all, &all->regressions[target], team, error));
    return HORNBEAM_OK;
}

hornbeam_status hb_emit_linear_scores(hb_encoding *encoding, const hb_design *design,
                                      hornbeam_error *error)
{
    const int64_t n_rows = encoding->base->rows.n_rows;
    solver all = {
        .encoding = encoding,
        .design = design,
        .order = hb_duplicate(encoding->schedule.rows, encoding->schedule.n_rows, sizeof(int32_t)),
        .numbers = hb_allocate(LANES * design->feature.n_numbers, sizeof *all.numbers),
        .values = hb_allocate(n_rows, sizeof *all.values),
    };
    bool fits = all.order != NULL && all.numbers != NULL && all.values != NULL;
    regression *const end = all.regressions + encoding->targets.width;
    for (regression *fit = all.regressions; fit < end; fit++) {
        fit->coefficients = hb_allocate(design->n_inputs, sizeof *fit->coefficients);
        fit->duals = hb_allocate(n_rows, sizeof *fit->duals);
        fit->inputs = hb_allocate(design->n_inputs, sizeof *fit->inputs);
        fits &= fit->coefficients != NULL && fit->duals != NULL && fit->inputs != NULL;
    }
    const hornbeam_status status =
        fits ? hb_team_run(encoding->job.n_threads, encoding->job.cancel, solve, &all, error)
             : HB_OUT_OF_MEMORY(error, "a linear score");
    for (regression *fit = all.regressions; fit < end; fit++) {
        hb_free(fit->coefficients);
        hb_free(fit->duals);
        hb_free(fit->inputs);
    }
    hb_free(all.order);
    hb_free(all.numbers);
    hb_free(all.values);
    return status;
}
