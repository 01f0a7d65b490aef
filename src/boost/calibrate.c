/* A miss is measured against its expected size, whose logarithm is learnt in two steps: a curve in
 * the prediction, and then a few small trees. Those are grown twice, on each half of the rows, so
 * that every row is measured by trees that have not seen it. The model keeps their mean. */
#include "boost/calibrate.h"

#include "base/radix.h"
#include "bin/other_fields.h"
#include "bin/whole.h"
#include "boost/host_scores.h"
#include "boost/inherit.h"
#include "boost/merge.h"
#include "boost/rescore.h"
#include "model/graft.h"

enum { ROWS_PER_KNOT = 50, FEWEST_ROWS_FOR_TREES = 40, FEWEST_ROUNDS = 6, MOST_ROUNDS = 30 };
/* The trees get one round for so many of the fit's own. */
enum { ROUNDS_PER_SPREAD_ROUND = 25 };
/* The ranks that are kept lie at most one part in so many apart. */
enum { FINENESS = 500, MOST_RANKS = 2 * FINENESS + 500 };

/* Of the median miss. It is added to each, since a near hit says little of the next. */
static const double FLOOR_SHARE = 0.05;
static const double LEAST_TRUST = 0.25;

typedef struct held_out {
    const hb_fit_settings *settings;
    const hornbeam_dataset *dataset;
    const hb_row_set *rows;      /* their labels */
    const int64_t *dataset_rows; /* where each is in the dataset; NULL for all, in order */
    const double *predictions;   /* row by row */
    int64_t n_outputs;
    int64_t n_rounds;
    hb_calibration *calibration;

    /* Room for each row, reused from one output to the next. */
    double *sizes;   /* of the misses */
    double *targets; /* their logarithms, less what is explained so far */
    double *guesses; /* of those, by the other half's trees */
    uint64_t *keys;  /* and as many spare */
} held_out;

static int64_t dataset_row(const held_out *held, int64_t row)
{
    return held->dataset_rows != NULL ? held->dataset_rows[row] : row;
}

/* Sorts every `stride`-th of the values into the keys. */
static void sort_values(const held_out *held, const double *values, int64_t stride)
{
    const int64_t n_rows = held->rows->n_rows;
    for (int64_t row = 0; row < n_rows; row++)
        held->keys[row] = hb_key_from_number(values[row * stride]);
    hb_radix_sort(held->keys, held->keys + n_rows, n_rows);
}

/* Among the sorted keys of all processes. */
static hornbeam_status find_keys(const held_out *held, const int64_t *places, int64_t n_places,
                                 uint64_t *found, hornbeam_error *error)
{
    return hb_keys_at_places(held->rows->reducer, held->keys, held->rows->n_rows, places, n_places,
                             found, error);
}

/* Ranks grow denser towards the end, where a coverage close to 1 needs each of them. */
static hornbeam_status rank_sizes(const held_out *held, hb_misses *misses, hornbeam_error *error)
{
    const int64_t n_rows = held->rows->n_global_rows;
    int64_t places[MOST_RANKS];
    uint64_t keys[MOST_RANKS];
    int64_t n_places = 0;
    for (int64_t rank = 0; rank < n_rows; places[n_places++] = rank - 1)
        rank += hb_max(1, hb_min(n_rows / FINENESS, (n_rows - rank) / 16));
    sort_values(held, held->sizes, 1);
    HB_TRY(find_keys(held, places, n_places, keys, error));
    misses->ranked = hb_allocate(n_places, sizeof *misses->ranked);
    if (misses->ranked == NULL)
        return HB_OUT_OF_MEMORY(error, "the calibration");
    for (int64_t index = 0; index < n_places; index++)
        if (index + 1 == n_places || keys[index + 1] != keys[index])
            misses->ranked[misses->n_ranked++] =
                (hb_ranked_miss){places[index] + 1, hb_number_from_key(keys[index])};
    return HORNBEAM_OK;
}

static hornbeam_status take_logarithms(const held_out *held, hornbeam_error *error)
{
    const hb_row_set *rows = held->rows;
    int64_t n_hits = 0;
    for (int64_t row = 0; row < rows->n_rows; row++)
        n_hits += held->sizes[row] == 0;
    HB_TRY(hb_reduce(rows->reducer, HB_REDUCE_SUM, &n_hits, 1, error));
    const int64_t middle = hb_min(hb_max(rows->n_global_rows / 2, n_hits), rows->n_global_rows - 1);
    uint64_t median = 0;
    sort_values(held, held->sizes, 1);
    HB_TRY(find_keys(held, &middle, 1, &median, error));
    const double least = fmax(0x1p-900, FLOOR_SHARE * hb_number_from_key(median));
    for (int64_t row = 0; row < rows->n_rows; row++)
        held->targets[row] = hb_log(held->sizes[row] + least);
    return HORNBEAM_OK;
}

enum { KNOT_ROWS, KNOT_PREDICTIONS, KNOT_TARGETS, N_KNOT_SUMS };

/* A knot is the mean of an equal share of the rows, taken in the order of their predictions. */
static hornbeam_status fit_curve(const held_out *held, const double *predictions, hb_misses *misses,
                                 hornbeam_error *error)
{
    const int64_t n_rows = held->rows->n_global_rows;
    const int64_t n_shares = hb_max(1, hb_min(HB_MAX_KNOTS, n_rows / ROWS_PER_KNOT));
    int64_t places[HB_MAX_KNOTS];
    uint64_t starts[HB_MAX_KNOTS];
    for (int64_t share = 0; share < n_shares; share++)
        places[share] = share * n_rows / n_shares;
    sort_values(held, predictions, held->n_outputs);
    HB_TRY(find_keys(held, places, n_shares, starts, error));
    hb_exact_sum sums[HB_MAX_KNOTS][N_KNOT_SUMS] = {0};
    for (int64_t row = 0; row < held->rows->n_rows; row++) {
        const double prediction = predictions[row * held->n_outputs];
        int64_t share = 0;
        for (int64_t next = 1; next < n_shares; next++)
            share += hb_key_from_number(prediction) >= starts[next];
        hb_exact_sum_add(&sums[share][KNOT_ROWS], 1);
        hb_exact_sum_add(&sums[share][KNOT_PREDICTIONS], prediction);
        hb_exact_sum_add(&sums[share][KNOT_TARGETS], held->targets[row]);
    }
    HB_TRY(
        hb_reduce_sums(held->rows->reducer, (hb_exact_sum *)sums, n_shares * N_KNOT_SUMS, error));
    for (int64_t share = 0; share < n_shares; share++) {
        const double count = hb_exact_sum_value(&sums[share][KNOT_ROWS]);
        const double place = hb_exact_sum_value(&sums[share][KNOT_PREDICTIONS]) / count;
        /* Rounding can give two shares of nearly equal predictions the same mean. */
        if (count == 0 ||
            (misses->n_knots > 0 && place <= misses->predictions[misses->n_knots - 1]))
            continue;
        misses->predictions[misses->n_knots] = place;
        misses->heights[misses->n_knots++] = hb_exact_sum_value(&sums[share][KNOT_TARGETS]) / count;
    }
    return HORNBEAM_OK;
}

/* The trees of one output's spread, and the dataset with the targets as its labels. */
typedef struct spread_fit {
    hornbeam_dataset dataset;
    hb_objective objective;
    uint8_t *is_fitted[2];
    double *scores;
    hb_booster halves[2];
} spread_fit;

static bool relabel(const held_out *held, spread_fit *fit)
{
    hb_row_set *rows = &fit->dataset.rows;
    fit->dataset = *held->dataset;
    rows->labels = hb_allocate_aligned(rows->n_rows, sizeof *rows->labels);
    rows->blocks = NULL;
    fit->scores = hb_allocate(rows->n_rows, sizeof *fit->scores);
    fit->is_fitted[0] = hb_allocate(rows->n_rows, 1);
    fit->is_fitted[1] = hb_allocate(rows->n_rows, 1);
    if (!rows->labels || !fit->scores || !fit->is_fitted[0] || !fit->is_fitted[1])
        return false;
    rows->label_width = 1;
    rows->is_weighted = false;
    rows->weights = NULL;
    rows->baseline = NULL;
    rows->baseline_width = 0;
    memset(rows->labels, 0, (size_t)rows->n_rows * sizeof *rows->labels);
    for (int64_t row = 0; row < held->rows->n_rows; row++)
        rows->labels[dataset_row(held, row)] = held->targets[row];
    return hb_copy_blocks(&held->dataset->rows, rows);
}

static hornbeam_status halve_rows(const held_out *held, spread_fit *fit, hornbeam_error *error)
{
    int64_t *units = hb_allocate(fit->dataset.rows.n_rows, sizeof *units);
    if (units == NULL)
        return HB_OUT_OF_MEMORY(error, "the calibration");
    const hornbeam_status status = hb_number_units(&fit->dataset.rows, units, error);
    for (int64_t row = 0; row < held->rows->n_rows; row++) {
        const int64_t place = dataset_row(held, row);
        fit->is_fitted[hb_random_key(~held->settings->seed, (uint64_t)units[place]) % 2][place] = 1;
    }
    hb_free(units);
    return status;
}

static hornbeam_status grow_halves(const held_out *held, spread_fit *fit, hb_team *team,
                                   hornbeam_error *error)
{
    HB_TRY(halve_rows(held, fit, error));
    const int64_t n_rows = held->rows->n_global_rows;
    hb_fit_settings settings = hb_fit_settings_from(&(hornbeam_params){0}, &fit->dataset);
    settings.n_threads = held->settings->n_threads;
    settings.has_small_trees = held->settings->has_small_trees;
    settings.device = held->settings->device;
    settings.cancel = held->settings->cancel;
    settings.tree.max_depth = n_rows < 1000 ? 2 : 4;
    settings.tree.l2 = 20;
    settings.tree.min_child_weight = n_rows < 1000 ? 8 : 25;
    settings.tree.colsample = 0.5;
    HB_TRY(hb_objective_prepare(&settings.loss, &fit->dataset.rows, fit->dataset.reducer,
                                &fit->objective, error));
    fit->objective.base_scores[0] = 0;
    for (int half = 0; half < 2; half++) {
        const hb_member member = {.tree = settings.tree,
                                  .learning_rate = fmin(0.3, 3.5 / (double)held->n_rounds),
                                  .key = hb_random_key(held->settings->seed, (uint64_t)(-1 - half)),
                                  .n_rounds = held->n_rounds};
        HB_TRY(hb_booster_init(&fit->halves[half], &member, &settings, &fit->dataset,
                               &fit->objective, fit->is_fitted[half], error));
    }
    return hb_boost_until(fit->halves, 2, held->n_rounds, &settings, team, error);
}

/* Where the size of a miss cannot be foreseen, the trees have fitted noise. So they are trusted as
 * far as they are borne out on the other half. */
static hornbeam_status trust_guesses(const held_out *held, double *trust, hornbeam_error *error)
{
    hb_exact_sum sums[2] = {0};
    for (int64_t row = 0; row < held->rows->n_rows; row++) {
        hb_exact_sum_add(&sums[0], held->guesses[row] * held->targets[row]);
        hb_exact_sum_add(&sums[1], held->guesses[row] * held->guesses[row]);
    }
    HB_TRY(hb_reduce_sums(held->rows->reducer, sums, 2, error));
    const double product = hb_exact_sum_value(&sums[0]), square = hb_exact_sum_value(&sums[1]);
    *trust = square > 0 ? fmin(1, fmax(LEAST_TRUST, product / square)) : 1;
    return HORNBEAM_OK;
}

static hornbeam_status measure_by_halves(const held_out *held, spread_fit *fit, hb_misses *misses,
                                         hornbeam_error *error)
{
    for (int half = 0; half < 2; half++) {
        hb_backend *backend = fit->halves[half].backend;
        HB_TRY(backend->functions->read_scores(backend, 0, fit->scores, error));
        for (int64_t row = 0; row < held->rows->n_rows; row++)
            if (!fit->is_fitted[half][dataset_row(held, row)])
                held->guesses[row] = fit->scores[dataset_row(held, row)];
    }
    double trust = 1;
    HB_TRY(trust_guesses(held, &trust, error));
    for (int64_t row = 0; row < held->rows->n_rows; row++)
        held->sizes[row] /= hb_exp(trust * held->guesses[row]);
    fit->halves[0].member.weight = fit->halves[1].member.weight = trust / 2;
    hb_forest_release(&misses->spread);
    return hb_merge_boosters(fit->halves, 2, held->n_rounds, &fit->objective,
                             fit->dataset.binning.n_features, &misses->spread, error);
}

static hornbeam_status fit_spread(const held_out *held, hb_team *team, hb_misses *misses,
                                  hornbeam_error *error)
{
    spread_fit fit = {0};
    hornbeam_status status = relabel(held, &fit) ? grow_halves(held, &fit, team, error)
                                                 : HB_OUT_OF_MEMORY(error, "the calibration");
    if (status == HORNBEAM_OK)
        status = measure_by_halves(held, &fit, misses, error);
    for (int half = 0; half < 2; half++) {
        hb_booster_release(&fit.halves[half]);
        hb_free(fit.is_fitted[half]);
    }
    hb_objective_release(&fit.objective);
    hb_free_aligned(fit.dataset.rows.labels);
    hb_free(fit.dataset.rows.blocks);
    hb_free(fit.scores);
    return status;
}

static hornbeam_status measure_numbers(const held_out *held, int64_t output, hb_team *team,
                                       hornbeam_error *error)
{
    hb_misses *misses = &held->calibration->outputs[output];
    const int64_t n_rows = held->rows->n_rows;
    const double *predictions = held->predictions + output;
    for (int64_t row = 0; row < n_rows; row++)
        held->sizes[row] =
            fabs(held->rows->labels[output * n_rows + row] - predictions[row * held->n_outputs]);
    HB_TRY(take_logarithms(held, error));
    HB_TRY(fit_curve(held, predictions, misses, error));
    for (int64_t row = 0; row < n_rows; row++) {
        const double height = hb_curve_at(misses, predictions[row * held->n_outputs]);
        held->targets[row] -= height;
        held->sizes[row] /= hb_exp(height);
    }
    if (held->rows->n_global_rows >= FEWEST_ROWS_FOR_TREES)
        HB_TRY(fit_spread(held, team, misses, error));
    return rank_sizes(held, misses, error);
}

static hornbeam_status measure_classes(const held_out *held, hornbeam_error *error)
{
    for (int64_t row = 0; row < held->rows->n_rows; row++)
        held->sizes[row] = hb_class_miss(held->predictions + row * held->n_outputs, held->n_outputs,
                                         (int64_t)held->rows->labels[row]);
    return rank_sizes(held, held->calibration->outputs, error);
}

/* Fills a calibration that has been initialised. */
static hornbeam_status measure(void *context, hb_team *team, hornbeam_error *error)
{
    held_out *held = context;
    const int64_t n_rows = held->rows->n_rows;
    held->sizes = hb_allocate(n_rows, 3 * sizeof *held->sizes);
    held->keys = hb_allocate(n_rows, 2 * sizeof *held->keys);
    hornbeam_status status = HORNBEAM_OK;
    if (held->sizes == NULL || held->keys == NULL) {
        status = HB_OUT_OF_MEMORY(error, "the calibration");
    } else {
        held->targets = held->sizes + n_rows;
        held->guesses = held->targets + n_rows;
    }
    for (int64_t output = 0; status == HORNBEAM_OK && output < held->calibration->count; output++)
        status = held->calibration->is_of_classes ? measure_classes(held, error)
                                                  : measure_numbers(held, output, team, error);
    hb_free(held->sizes);
    hb_free(held->keys);
    return status;
}

static bool has_classes(const hb_row_set *rows, hb_link link, int64_t n_outputs)
{
    bool has =
        rows->label_width == 1 && link == (n_outputs > 1 ? HB_LINK_SOFTMAX : HB_LINK_SIGMOID);
    for (int64_t row = 0; has && row < rows->n_rows; row++)
        has = rows->labels[row] >= 0 && rows->labels[row] < (double)hb_max(2, n_outputs) &&
              rows->labels[row] == floor(rows->labels[row]);
    return has;
}

static bool are_finite(const double *values, int64_t count)
{
    for (int64_t index = 0; index < count; index++)
        if (!(fabs(values[index]) < 1e200))
            return false;
    return true;
}

static hornbeam_status start_calibration(const held_out *held, bool is_of_classes,
                                         hornbeam_error *error)
{
    return hb_calibration_init(held->calibration, is_of_classes,
                               is_of_classes ? 1 : held->n_outputs,
                               held->dataset->binning.n_features, error);
}

/* An init_model may have been fitted to the very rows that were held out. */
bool hb_may_calibrate(const hb_fit *fit)
{
    const hb_loss *loss = fit->objective.loss;
    return fit->base->inheritance == NULL &&
           (loss->task == HB_TASK_CLASSES ||
            (loss->task == HB_TASK_NUMBERS &&
             fit->base->rows.label_width == fit->objective.n_outputs));
}

static int64_t spread_rounds(int64_t n_fitted_rounds)
{
    return hb_max(FEWEST_ROUNDS, hb_min(MOST_ROUNDS, n_fitted_rounds / ROUNDS_PER_SPREAD_ROUND));
}

/* `scores` has the rows' raw ones, output by output, and then room for their predictions. */
static hornbeam_status measure_scores(const hb_objective *objective, held_out *held, double *scores,
                                      hb_team *team, hornbeam_error *error)
{
    const hb_row_set *rows = held->rows;
    const int64_t n_scores = rows->n_rows * objective->n_outputs;
    const bool is_of_classes = objective->loss->task == HB_TASK_CLASSES;
    hb_rows_of_scores(objective, scores, rows->n_rows, false, scores + n_scores);
    held->predictions = scores + n_scores;
    held->n_outputs = objective->n_outputs;
    bool can_measure = are_finite(held->predictions, n_scores) &&
                       (!is_of_classes || has_classes(rows, objective->link, objective->n_outputs));
    HB_TRY(hb_holds_everywhere(rows->reducer, &can_measure, error));
    if (!can_measure)
        return HORNBEAM_OK;
    HB_TRY(start_calibration(held, is_of_classes, error));
    return measure(held, team, error);
}

hornbeam_status hb_calibrate_from_trial(const hb_trial *trial, const hb_recipe *recipe,
                                        const hornbeam_dataset *dataset, hb_team *team,
                                        hb_calibration *calibration, hornbeam_error *error)
{
    const hb_objective *objective = &trial->fit->objective;
    const hb_row_set *rows = &trial->holdout.rows;
    if (!hb_may_calibrate(trial->fit))
        return HORNBEAM_OK;
    double *scores = hb_allocate(rows->n_rows * objective->n_outputs, 2 * sizeof *scores);
    if (scores == NULL)
        return HB_OUT_OF_MEMORY(error, "the calibration");
    int64_t n_rounds = 0;
    for (int64_t kept = 0; kept < recipe->n_members; kept++) {
        const hb_member *member = &recipe->members[kept];
        hb_mix_scores(objective, rows,
                      trial->best_scores[hb_recipe_find(&trial->recipe, member->key)],
                      member->weight, kept == 0, scores);
        n_rounds += member->n_rounds;
    }
    held_out held = {&trial->fit->settings,
                     dataset,
                     rows,
                     trial->holdout.dataset_rows,
                     .n_rounds = spread_rounds(n_rounds),
                     .calibration = calibration};
    const hornbeam_status status = measure_scores(objective, &held, scores, team, error);
    hb_free(scores);
    return status;
}

hornbeam_status hb_calibrate_from_set(const hb_fit *fit, const hb_forest *forest,
                                      const hornbeam_dataset *set, hb_team *team,
                                      hb_calibration *calibration, hornbeam_error *error)
{
    double *scores = hb_allocate(set->rows.n_rows * forest->n_outputs, 2 * sizeof *scores);
    if (scores == NULL)
        return HB_OUT_OF_MEMORY(error, "the calibration");
    held_out held = {&fit->settings, set, &set->rows,
                     .n_rounds = spread_rounds(forest->n_trees / forest->n_outputs),
                     .calibration = calibration};
    hornbeam_status status = hb_rescore(fit, set, forest, team, scores, error);
    if (status == HORNBEAM_OK)
        status = measure_scores(&fit->objective, &held, scores, team, error);
    hb_free(scores);
    return status;
}

static hornbeam_status check_labels(const hb_model *model, const held_out *held, bool is_of_classes,
                                    hornbeam_error *error)
{
    const hb_link link = model->forest.link;
    const int64_t n_labels = held->rows->label_width;
    if (!is_of_classes && (link == HB_LINK_SOFTMAX || link == HB_LINK_ARGMAX ||
                           link == HB_LINK_STEP || model->classes.count > 0))
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "to be calibrated, a classifier must give probabilities through a sigmoid "
                       "or a softmax, and each label must be one of its classes");
    if (!is_of_classes && n_labels != held->n_outputs)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "the model has %" PRId64 " outputs, so calibrating it takes as many labels "
                       "a row, not %" PRId64,
                       held->n_outputs, n_labels);
    if (!are_finite(held->rows->labels, held->rows->n_rows * n_labels) ||
        !are_finite(held->predictions, held->rows->n_rows * held->n_outputs))
        return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                       "calibrating needs labels and predictions that are finite");
    return HORNBEAM_OK;
}

/* The spreads were grown on the dataset's features, and the model may lack some of those. */
static hornbeam_status adopt(hb_model *model, hb_calibration *calibration, const hb_schema *schema,
                             hornbeam_error *error)
{
    for (int64_t output = 0; output < calibration->count; output++) {
        hb_forest *spread = &calibration->outputs[output].spread;
        hb_forest grown = *spread;
        hornbeam_status status = hb_forest_init(spread, 0, 1, error);
        if (status == HORNBEAM_OK)
            status = hb_graft_foreign(spread, model->schema, &grown, schema, error);
        hb_forest_release(&grown);
        HB_TRY(status);
    }
    model->forest.n_features = model->schema->n_features;
    for (int64_t output = 0; output < calibration->count; output++)
        calibration->outputs[output].spread.n_features = model->schema->n_features;
    return HORNBEAM_OK;
}

static hornbeam_status calibrate_on(hb_model *model, const hornbeam_params *params,
                                    const hornbeam_dataset *dataset, const double *predictions,
                                    hornbeam_error *error)
{
    const hb_fit_settings settings = hb_fit_settings_from(params, dataset);
    const hb_forest *forest = &model->forest;
    held_out held = {
        &settings,   dataset,           &dataset->rows, NULL,
        predictions, forest->n_outputs, MOST_ROUNDS,    .calibration = &model->calibration};
    bool is_of_classes = has_classes(held.rows, forest->link, forest->n_outputs);
    HB_TRY(hb_holds_everywhere(dataset->reducer, &is_of_classes, error));
    HB_TRY(check_labels(model, &held, is_of_classes, error));
    HB_TRY(start_calibration(&held, is_of_classes, error));
    HB_TRY(hb_team_run(settings.n_threads, settings.cancel, measure, &held, error));
    return adopt(model, &model->calibration, dataset->schema, error);
}

hornbeam_status hb_calibrate_model(hb_model *model, const hornbeam_params *params,
                                   const hornbeam_table *table, const double *predictions,
                                   hornbeam_error *error)
{
    const int64_t width = model->forest.link == HB_LINK_ARGMAX ? 1 : model->forest.n_outputs;
    hb_calibration_release(&model->calibration);
    hornbeam_dataset dataset = {0};
    double *kept = hb_allocate(table->n_rows * model->forest.n_outputs, sizeof *kept);
    hornbeam_status status = kept == NULL
                                 ? HB_OUT_OF_MEMORY(error, "the calibration")
                                 : hb_bin_as_schema(model->schema, params, table, &dataset, error);
    for (int64_t row = 0; status == HORNBEAM_OK && row < dataset.rows.n_rows; row++)
        memcpy(kept + row * width, predictions + hb_row_set_table_row(&dataset.rows, row) * width,
               (size_t)width * sizeof *kept);
    if (status == HORNBEAM_OK)
        status = calibrate_on(model, params, &dataset, kept, error);
    hb_dataset_release(&dataset);
    hb_free(kept);
    return status;
}
