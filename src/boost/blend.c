/* The weights minimise the held-out loss plus a Gaussian prior around the expected weights, so a
 * small hold-out moves them little. Their sum may leave 1, which calibrates the forest. */
#include "boost/blend.h"

#include "base/memory.h"
#include "base/portion.h"
#include "boost/host_scores.h"

static const double WEIGHT_SPREAD = 0.3;
static const double SUM_SPREAD = 0.03;
static const double LEAST_WEIGHT = 0.05; /* a lighter member is not worth its time */
enum { NEWTON_STEPS = 5, SWEEPS = 200, MOST_HALVINGS = 20, CLIPPING_PASSES = 16 };

/* The sums over rows that make a quadratic. Each member has its slope, and then its curvature with
 * each member up to itself. */
enum { SQUARED_GRADIENTS, HESSIANS, FIRST_MEMBER_SUM };

static int64_t count_sums(int64_t n_members)
{
    return FIRST_MEMBER_SUM + n_members * (n_members + 3) / 2;
}

typedef struct blending {
    const hb_objective *objective;
    const hb_row_set *rows;
    double *const *scores;
    int64_t n_members;
    double *weights;
    double *mixed;
    hb_gradient *gradients;
    hb_exact_sum *sums;
    double expected[HB_MAX_MEMBERS];
} blending;

/* The loss near the present weights. */
typedef struct quadratic {
    double slope[HB_MAX_MEMBERS];
    double curvature[HB_MAX_MEMBERS][HB_MAX_MEMBERS];
    double squared_gradients;
    double hessians;
} quadratic;

static void add_term(const blending *blend, int64_t row, int64_t output, hb_gradient term)
{
    const hb_row_set *rows = blend->rows;
    const double weight = rows->is_weighted ? rows->weights[row] : 1;
    const double start = hb_starting_score(blend->objective, rows, row, output);
    double moves[HB_MAX_MEMBERS];
    hb_exact_sum *next = blend->sums + FIRST_MEMBER_SUM;
    for (int64_t member = 0; member < blend->n_members; member++) {
        moves[member] = (blend->scores[member][output * rows->n_rows + row] - start) /
                        blend->objective->gradient_unit;
        hb_exact_sum_add(next++, weight * term.gradient * moves[member]);
        for (int64_t other = 0; other <= member; other++)
            hb_exact_sum_add(next++, weight * term.hessian * moves[member] * moves[other]);
    }
    hb_exact_sum_add(&blend->sums[SQUARED_GRADIENTS],
                     weight * weight * term.gradient * term.gradient);
    hb_exact_sum_add(&blend->sums[HESSIANS], weight * term.hessian);
}

static void read_sums(const blending *blend, quadratic *loss)
{
    const hb_exact_sum *next = blend->sums + FIRST_MEMBER_SUM;
    for (int64_t member = 0; member < blend->n_members; member++) {
        loss->slope[member] = hb_exact_sum_value(next++);
        for (int64_t other = 0; other <= member; other++)
            loss->curvature[member][other] = hb_exact_sum_value(next++);
    }
    loss->squared_gradients = hb_exact_sum_value(&blend->sums[SQUARED_GRADIENTS]);
    loss->hessians = hb_exact_sum_value(&blend->sums[HESSIANS]);
}

typedef struct clipping {
    const hb_gradient *gradients;
    const double *scores;
    double unit;
    double largest_loss;
} clipping;

static double squared_gradient(const hb_labels *labels, int64_t row, const void *context)
{
    (void)labels;
    const double gradient = ((const clipping *)context)->gradients[row].gradient;
    return gradient * gradient;
}

static double clipped_loss(const hb_labels *labels, int64_t row, const void *context)
{
    const clipping *clip = context;
    const double loss =
        clip->gradients[row].gradient * (clip->scores[row] - hb_label_at(labels, row)) / clip->unit;
    return loss < clip->largest_loss ? loss : clip->largest_loss;
}

/* A robust loss has its curvature at its kinks, so that depends on how closely the residuals crowd
 * there. This is its value under Laplace's law, whose scale is taken without the outliers. */
static hornbeam_status estimate_hessians(const blending *blend, int64_t output,
                                         hornbeam_error *error)
{
    const hb_row_set *rows = blend->rows;
    const hb_labels labels = {.rows = rows, .reducer = rows->reducer, .output = output};
    hb_gradient *gradients = blend->gradients + output * rows->n_rows;
    clipping clip = {gradients, blend->mixed + output * rows->n_rows,
                     blend->objective->gradient_unit, INFINITY};
    double square = 0;
    double loss = 0;
    HB_TRY(hb_mean_of(&labels, squared_gradient, &clip, &square, error));
    for (int pass = 0; pass < CLIPPING_PASSES; pass++) {
        HB_TRY(hb_mean_of(&labels, clipped_loss, &clip, &loss, error));
        clip.largest_loss = 4 * loss;
    }
    for (int64_t row = 0; loss > 0 && row < rows->n_rows; row++)
        gradients[row].hessian = (float)fmin(1e30, square / loss);
    return HORNBEAM_OK;
}

static hornbeam_status expand_loss(const blending *blend, quadratic *loss, hornbeam_error *error)
{
    const hb_objective *objective = blend->objective;
    const hb_row_set *rows = blend->rows;
    const int64_t n_sums = count_sums(blend->n_members);
    memset(blend->sums, 0, (size_t)n_sums * sizeof *blend->sums);
    for (int64_t member = 0; member < blend->n_members; member++)
        hb_mix_scores(objective, rows, blend->scores[member], blend->weights[member], member == 0,
                      blend->mixed);
    HB_TRY(hb_gradients_of(objective, rows, blend->mixed, blend->gradients, error));
    for (int64_t output = 0; output < objective->n_outputs; output++) {
        if (hb_is_robust(objective->loss))
            HB_TRY(estimate_hessians(blend, output, error));
        for (int64_t row = 0; row < rows->n_rows; row++)
            add_term(blend, row, output, blend->gradients[output * rows->n_rows + row]);
    }
    HB_TRY(hb_reduce_sums(rows->reducer, blend->sums, n_sums, error));
    read_sums(blend, loss);
    return HORNBEAM_OK;
}

/* Dividing by this turns any loss into a log-likelihood. */
static double dispersion_of(const quadratic *loss)
{
    return loss->squared_gradients / loss->hessians;
}

static double prior_slope(const blending *blend, int64_t member)
{
    double excess = 0;
    for (int64_t other = 0; other < blend->n_members; other++)
        excess += blend->weights[other] - blend->expected[other];
    return (blend->weights[member] - blend->expected[member]) / (WEIGHT_SPREAD * WEIGHT_SPREAD) +
           excess / (SUM_SPREAD * SUM_SPREAD);
}

/* Coordinate descent, which keeps the weights from going negative. `moves` starts at zero. */
static void minimise(const blending *blend, const quadratic *loss, double *moves)
{
    const double dispersion = dispersion_of(loss);
    const double prior_curvature =
        dispersion / (WEIGHT_SPREAD * WEIGHT_SPREAD) + dispersion / (SUM_SPREAD * SUM_SPREAD);
    for (int64_t step = 0; dispersion > 0 && step < SWEEPS * blend->n_members; step++) {
        const int64_t member = step % blend->n_members;
        double slope = loss->slope[member] + dispersion * prior_slope(blend, member);
        for (int64_t other = 0; other < blend->n_members; other++)
            slope += loss->curvature[hb_max(member, other)][hb_min(member, other)] * moves[other];
        const double curvature = loss->curvature[member][member] + prior_curvature;
        const double move = fmax(-slope / curvature, -blend->weights[member]);
        moves[member] += move;
        blend->weights[member] += move;
    }
}

static double slope_along(const blending *blend, const quadratic *loss, double dispersion,
                          const double *moves)
{
    double slope = 0;
    for (int64_t member = 0; member < blend->n_members; member++)
        slope += moves[member] * (loss->slope[member] + dispersion * prior_slope(blend, member));
    return slope;
}

/* A Hessian that is only a guess may send the step far up the other side. Then it is halved. */
static hornbeam_status take_step(const blending *blend, quadratic *loss, hornbeam_error *error)
{
    const double dispersion = dispersion_of(loss);
    double start[HB_MAX_MEMBERS];
    double moves[HB_MAX_MEMBERS] = {0};
    memcpy(start, blend->weights, (size_t)blend->n_members * sizeof *start);
    minimise(blend, loss, moves);
    blending before = *blend;
    before.weights = start;
    const double descent = -slope_along(&before, loss, dispersion, moves);
    HB_TRY(expand_loss(blend, loss, error));
    /* A gain that is nothing beside the noise is not worth more passes. */
    for (int halvings = 1;
         halvings <= MOST_HALVINGS && ldexp(descent, -halvings) > 1e-3 * dispersion &&
         slope_along(blend, loss, dispersion, moves) > descent / 2;
         halvings++) {
        for (int64_t member = 0; member < blend->n_members; member++)
            blend->weights[member] = start[member] + ldexp(moves[member], -halvings);
        HB_TRY(expand_loss(blend, loss, error));
    }
    return HORNBEAM_OK;
}

static void drop_light_members(double *weights, int64_t n_members)
{
    double total = 0;
    double kept = 0;
    for (int64_t member = 0; member < n_members; member++) {
        total += weights[member];
        kept += weights[member] >= LEAST_WEIGHT ? weights[member] : 0;
    }
    for (int64_t member = 0; kept > 0 && member < n_members; member++)
        weights[member] = weights[member] >= LEAST_WEIGHT ? weights[member] * total / kept : 0;
}

hornbeam_status hb_blend(const hb_objective *objective, const hb_row_set *rows,
                         double *const *scores, int64_t n_members, double *weights,
                         hornbeam_error *error)
{
    const int64_t n_scores = rows->n_rows * objective->n_outputs;
    blending blend = {objective,
                      rows,
                      scores,
                      n_members,
                      weights,
                      .mixed = hb_allocate(n_scores, sizeof *blend.mixed),
                      .gradients = hb_allocate(n_scores, sizeof *blend.gradients),
                      .sums = hb_allocate(count_sums(n_members), sizeof *blend.sums)};
    memcpy(blend.expected, weights, (size_t)n_members * sizeof *weights);
    quadratic loss = {0};
    hornbeam_status status = blend.mixed == NULL || blend.gradients == NULL || blend.sums == NULL
                                 ? HB_OUT_OF_MEMORY(error, "weighing the kinds of tree")
                                 : expand_loss(&blend, &loss, error);
    for (int step = 0; status == HORNBEAM_OK && step < NEWTON_STEPS; step++)
        status = take_step(&blend, &loss, error);
    drop_light_members(weights, n_members);
    hb_free(blend.mixed);
    hb_free(blend.gradients);
    hb_free(blend.sums);
    return status;
}
