/* Choosing which categories to take together.
 *
 * A combination is worth having when the rows of a cell have like residuals. With r a residual and
 * w = 1 / (the cell's rows + a prior), its score is the sum of w r r' over pairs of rows in one
 * cell and in different groups, in units of that sum's standard deviation under independence.
 *
 * The best pairs are extended by a column at a time. Then the best candidate is taken, some of what
 * it explains is removed from the residuals, and so on, so that near twins do not fill the list. */
#include "bin/categories.h"

#include "base/memory.h"
#include "base/random.h"
#include "bin/whole.h"

#include <stdlib.h>

static const double PRIOR_ROWS = 5;
/* The first must show that the table has any. Later ones need less, on the residuals left. */
static const double LEAST_SCORE = 3, LEAST_SCORE_LEFT = 2;
/* Like combinations average away each other's noise, so each removes only part of what it explains.
 */
static const double SHARE_REMOVED = 0.3;

enum {
    MOST_COLUMNS = 20,
    MOST_EXTENDED = 6,
    MOST_CANDIDATES = MOST_COLUMNS * (MOST_COLUMNS / 2 + HB_MAX_COMBINED * MOST_EXTENDED),
    SAMPLE_ROWS = 1 << 17
};

typedef struct candidate {
    hb_combination combination;
    double score;
} candidate;

typedef struct search {
    const hornbeam_dataset *base;
    const hb_binning_job *job;
    hb_rows rows;
    double *residuals; /* of those rows */
    candidate *columns;
    int64_t n_columns;
    candidate *candidates;
    int64_t n_candidates;
    candidate *being_scored;
} search;

/* Sums over a cell, or over a part of one: a row, or the rows of one group. */
typedef struct moments {
    double count, sum;
    double squares, fourths; /* of its parts' sums */
} moments;

typedef struct tabulation {
    hb_cells cells;
    moments *of_cell;
    int32_t *part_of_row; /* these two are NULL without groups */
    moments *of_part;
} tabulation;

static moments part_at(const search *work, const tabulation *table, int64_t index)
{
    return table->of_part != NULL ? table->of_part[table->part_of_row[index]]
                                  : (moments){.count = 1, .sum = work->residuals[index]};
}

static bool tabulate_parts(const search *work, tabulation *table)
{
    int64_t n_parts = 0;
    table->part_of_row = hb_cells_divide(&table->cells, work->base->rows.groups, &n_parts);
    table->of_part = hb_allocate(n_parts, sizeof *table->of_part);
    if (table->part_of_row == NULL || table->of_part == NULL)
        return false;
    for (int64_t index = 0; index < work->rows.count; index++) {
        table->of_part[table->part_of_row[index]].count++;
        table->of_part[table->part_of_row[index]].sum += work->residuals[index];
    }
    return true;
}

static hornbeam_status tabulate(const search *work, const hb_combination *combination,
                                tabulation *table, hornbeam_error *error)
{
    HB_TRY(hb_cells_make(work->base, combination, work->rows, &table->cells, error));
    table->of_cell = hb_allocate(table->cells.count, sizeof *table->of_cell);
    if (table->of_cell == NULL || (work->base->rows.groups != NULL && !tabulate_parts(work, table)))
        return HB_OUT_OF_MEMORY(error, "choosing combinations");
    for (int64_t index = 0; index < work->rows.count; index++) {
        /* Over a part's rows, these add up to the square of its sum. */
        const double part_sum = part_at(work, table, index).sum;
        const double square = work->residuals[index] * part_sum;
        moments *cell = &table->of_cell[table->cells.of_row[index]];
        cell->count++;
        cell->sum += work->residuals[index];
        cell->squares += square;
        cell->fourths += square * part_sum * part_sum;
    }
    return HORNBEAM_OK;
}

static double score_of(const tabulation *table)
{
    double products = 0, variance = 0;
    for (int64_t index = 0; index < table->cells.count; index++) {
        const moments *cell = &table->of_cell[index];
        const double weight = 1 / (cell->count + PRIOR_ROWS);
        const double spread = cell->squares * cell->squares - cell->fourths;
        /* A cell of one part has no pairs, only rounding errors. */
        if (spread <= 1e-9 * cell->fourths)
            continue;
        products += weight * (cell->sum * cell->sum - cell->squares);
        variance += 2 * weight * weight * spread;
    }
    return variance > 0 ? products / sqrt(variance) : 0;
}

static double mean_of_others(const search *work, const tabulation *table, int64_t index)
{
    const moments *cell = &table->of_cell[table->cells.of_row[index]];
    const moments own = part_at(work, table, index);
    return (cell->sum - own.sum) / (cell->count - own.count + PRIOR_ROWS);
}

static void remove_explained(const search *work, const tabulation *table)
{
    double products = 0, squares = 0;
    for (int64_t index = 0; index < work->rows.count; index++) {
        const double mean = mean_of_others(work, table, index);
        products += mean * work->residuals[index];
        squares += mean * mean;
    }
    const double share = table->cells.combination.n_columns > 1 ? SHARE_REMOVED : 1;
    for (int64_t index = 0; products > 0 && index < work->rows.count; index++)
        work->residuals[index] -= share * products / squares * mean_of_others(work, table, index);
}

/* Scores a candidate, and if that beats `to_beat`, removes what it explains. */
static hornbeam_status examine(const search *work, candidate *tried, double to_beat,
                               hornbeam_error *error)
{
    tabulation table = {0};
    const hornbeam_status status = tabulate(work, &tried->combination, &table, error);
    if (status == HORNBEAM_OK) {
        tried->score = score_of(&table);
        if (tried->score >= to_beat)
            remove_explained(work, &table);
    }
    hb_cells_release(&table.cells);
    hb_free(table.of_cell);
    hb_free(table.part_of_row);
    hb_free(table.of_part);
    return status;
}

static hornbeam_status score_one(void *context, hb_task task)
{
    const search *work = context;
    return examine(work, &work->being_scored[task.index], INFINITY, task.error);
}

static int by_falling_score(const void *first, const void *second)
{
    const candidate *a = first;
    const candidate *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->combination.n_columns != b->combination.n_columns)
        return a->combination.n_columns - b->combination.n_columns;
    return memcmp(&a->combination, &b->combination, sizeof a->combination);
}

static hornbeam_status rank(search *work, candidate *list, int64_t count, hornbeam_error *error)
{
    work->being_scored = list;
    HB_TRY(hb_parallel_for(work->job->n_threads, work->job->cancel, count, score_one, work, error));
    qsort(list, (size_t)count, sizeof *list, by_falling_score);
    return HORNBEAM_OK;
}

static bool is_combinable(const hb_store *store)
{
    return store->encoder == &hb_category_encoder && ((const hb_category *)store->data)->n_used > 1;
}

bool hb_has_combinations(const hornbeam_dataset *base)
{
    int64_t n_combinable = 0;
    for (int64_t index = 0; index < base->stores.count; index++)
        n_combinable += is_combinable(&base->stores.list[index]);
    return n_combinable >= 2;
}

/* Centres the values on the sampled rows, and scales them so that fourth powers stay in range. */
static void take_values(search *work, const double *values)
{
    double sum = 0, reach = 0;
    for (int64_t index = 0; index < work->rows.count; index++)
        sum += values[hb_row_at(work->rows, index)];
    for (int64_t index = 0; index < work->rows.count; index++) {
        work->residuals[index] =
            values[hb_row_at(work->rows, index)] - sum / (double)work->rows.count;
        reach = fabs(work->residuals[index]) > reach ? fabs(work->residuals[index]) : reach;
    }
    for (int64_t index = 0; reach > 0 && index < work->rows.count; index++)
        work->residuals[index] /= reach;
}

/* Of many columns, those that say most about the label by themselves. */
static hornbeam_status list_columns(search *work, hornbeam_error *error)
{
    const hb_stores *stores = &work->base->stores;
    for (const hb_store *store = stores->list; store < stores->list + stores->count; store++)
        if (is_combinable(store))
            work->columns[work->n_columns++].combination = (hb_combination){{store->column}, 1};
    if (work->n_columns <= MOST_COLUMNS)
        return HORNBEAM_OK;
    take_values(work, work->base->rows.labels);
    HB_TRY(rank(work, work->columns, work->n_columns, error));
    work->n_columns = MOST_COLUMNS;
    return HORNBEAM_OK;
}

/* Keeps the columns rising, and passes over what is listed already or has too many keys. */
static void add_candidate(search *work, hb_combination combination, int32_t column)
{
    int64_t n_keys = hb_category_of(work->base, column)->radix;
    for (int32_t part = 0; part < combination.n_columns; part++)
        if (combination.columns[part] == column ||
            __builtin_mul_overflow(
                n_keys, hb_category_of(work->base, combination.columns[part])->radix, &n_keys))
            return;
    int32_t place = combination.n_columns++;
    for (; place > 0 && combination.columns[place - 1] > column; place--)
        combination.columns[place] = combination.columns[place - 1];
    combination.columns[place] = column;
    for (int64_t index = 0; index < work->n_candidates; index++)
        if (memcmp(&work->candidates[index].combination, &combination, sizeof combination) == 0)
            return;
    work->candidates[work->n_candidates++].combination = combination;
}

static hornbeam_status list_candidates(search *work, hornbeam_error *error)
{
    const candidate *parents = work->columns;
    int64_t n_parents = work->n_columns;
    for (int size = 2; size <= HB_MAX_COMBINED && n_parents > 0; size++) {
        candidate *first = work->candidates + work->n_candidates;
        for (int64_t parent = 0; parent < n_parents; parent++)
            for (int64_t index = 0; index < work->n_columns; index++)
                add_candidate(work, parents[parent].combination,
                              work->columns[index].combination.columns[0]);
        const int64_t n_added = work->candidates + work->n_candidates - first;
        HB_TRY(rank(work, first, n_added, error));
        parents = first;
        n_parents = 0;
        while (n_parents < hb_min(n_added, MOST_EXTENDED) && first[n_parents].score > LEAST_SCORE)
            n_parents++;
    }
    return HORNBEAM_OK;
}

/* Scores mostly fall as residuals are explained, so only the leader's is brought up to date. */
static hornbeam_status take_best(search *work, int64_t most, hb_combination *chosen,
                                 int64_t *n_chosen, hornbeam_error *error)
{
    candidate *list = work->candidates;
    int64_t n_left = work->n_candidates;
    while (*n_chosen < most && n_left > 0) {
        qsort(list, (size_t)n_left, sizeof *list, by_falling_score);
        if (list->score < (*n_chosen == 0 ? LEAST_SCORE : LEAST_SCORE_LEFT))
            break;
        const double to_beat = fmax(LEAST_SCORE_LEFT, n_left > 1 ? 0.9 * list[1].score : 0);
        HB_TRY(examine(work, list, to_beat, error));
        if (list->score >= to_beat) {
            chosen[(*n_chosen)++] = list->combination;
            *list = list[--n_left];
        }
    }
    return HORNBEAM_OK;
}

static hornbeam_status find_candidates(search *work, const double *residuals, hornbeam_error *error)
{
    HB_TRY(list_columns(work, error));
    take_values(work, residuals);
    /* What one column still explains alone would flatter every combination that it is in. */
    for (int64_t index = 0; index < work->n_columns; index++)
        HB_TRY(examine(work, &work->columns[index], 0, error));
    return list_candidates(work, error);
}

typedef struct choice {
    const hb_binning_job *job;
    int64_t most;
    hb_combination *chosen;
    int64_t *n_chosen;
} choice;

static hornbeam_status choose(const hornbeam_dataset *base, hb_rows rows, const double *residuals,
                              const choice *wanted, hornbeam_error *error)
{
    search work = {
        .base = base,
        .job = wanted->job,
        .rows = rows,
        .residuals = hb_allocate(rows.count, sizeof *work.residuals),
        .columns = hb_allocate(base->stores.count, sizeof *work.columns),
        .candidates = hb_allocate(MOST_CANDIDATES, sizeof *work.candidates),
    };
    hornbeam_status status =
        work.residuals == NULL || work.columns == NULL || work.candidates == NULL
            ? HB_OUT_OF_MEMORY(error, "choosing combinations")
            : find_candidates(&work, residuals, error);
    if (status == HORNBEAM_OK)
        status = take_best(&work, wanted->most, wanted->chosen, wanted->n_chosen, error);
    hb_free(work.residuals);
    hb_free(work.columns);
    hb_free(work.candidates);
    return status;
}

/* Every process gets the whole sample, and makes the same choice. */
static hornbeam_status choose_together(const hornbeam_dataset *base, hb_rows rows,
                                       const double *residuals, const choice *wanted,
                                       hornbeam_error *error)
{
    hb_portion portion;
    HB_TRY(hb_portion_find(base->rows.reducer, rows.count, &portion, error));
    hornbeam_dataset sample;
    double *sampled = NULL;
    hornbeam_status status = hb_gather_categories(base, rows, &portion, &sample, error);
    if (status == HORNBEAM_OK)
        status =
            hb_gather_chosen(&portion, rows, residuals, sizeof *residuals, (void *)&sampled, error);
    if (status == HORNBEAM_OK)
        status = hb_gather_chosen(&portion, rows, base->rows.labels, sizeof *base->rows.labels,
                                  (void *)&sample.rows.labels, error);
    if (status == HORNBEAM_OK && base->rows.groups != NULL)
        status = hb_gather_groups(&base->rows, &portion, rows, &sample.rows.groups, error);
    if (status == HORNBEAM_OK)
        status = choose(&sample, (hb_rows){.count = hb_min(portion.total, SAMPLE_ROWS)}, sampled,
                        wanted, error);
    hb_free(sampled);
    hb_free(sample.rows.labels);
    hb_free(sample.rows.groups);
    hb_gathered_categories_release(&sample);
    return status;
}

static hornbeam_status sample_rows(const hb_row_set *rows, const double *residuals, int64_t *sample,
                                   int64_t *n_sampled, hornbeam_error *error)
{
    int64_t n_known = 0;
    for (int64_t row = 0; row < rows->n_rows; row++)
        n_known += isfinite(residuals[row]);
    HB_TRY(hb_reduce(rows->reducer, HB_REDUCE_SUM, &n_known, 1, error));
    for (int64_t row = 0; row < rows->n_rows && *n_sampled < SAMPLE_ROWS; row++)
        if (isfinite(residuals[row]) &&
            hb_random_share(0, (uint64_t)(rows->first_row + row)) * (double)n_known < SAMPLE_ROWS)
            sample[(*n_sampled)++] = row;
    return HORNBEAM_OK;
}

hornbeam_status hb_choose_combinations(const hornbeam_dataset *base, const double *residuals,
                                       const hb_binning_job *job, int64_t most,
                                       hb_combination *chosen, int64_t *n_chosen,
                                       hornbeam_error *error)
{
    *n_chosen = 0;
    int64_t *sample = hb_allocate(hb_min(base->rows.n_rows, SAMPLE_ROWS), sizeof *sample);
    if (sample == NULL)
        return HB_OUT_OF_MEMORY(error, "choosing combinations");
    hb_rows rows = {.list = sample};
    const choice wanted = {job, most, chosen, n_chosen};
    hornbeam_status status = sample_rows(&base->rows, residuals, sample, &rows.count, error);
    if (status == HORNBEAM_OK)
        status = (base->rows.reducer.combine != NULL ? choose_together : choose)(
            base, rows, residuals, &wanted, error);
    hb_free(sample);
    return status;
}
