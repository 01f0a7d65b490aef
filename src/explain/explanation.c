#include "explain/explanation.h"

#include "base/cores.h"
#include "cpu/explain/tree.h"
#include "score/batch.h"
#include "score/feed.h"

/* ---- The background ---- */

typedef struct sorting {
    hb_shap_job *job;
    hb_feed feed;
    double *values; /* a crowd's, for each thread */
} sorting;

static void sort_at_nodes(const sorting *work, int64_t crowd, const double *values, int64_t n_rows)
{
    const hb_shap_job *job = work->job;
    if (job->first_tree == job->end_tree)
        return;
    const int64_t n_crowds = hb_divide_up(job->background.n_rows, HB_CROWD_ROWS);
    const hb_shap_tree *last = &job->trees[job->end_tree - 1];
    for (int64_t at = job->trees[job->first_tree].first_node; at < last->first_node + last->n_nodes;
         at++) {
        const hb_shap_node *node = &job->nodes[at];
        const double *column = values + (int64_t)hb_node_slot(node) * HB_CROWD_ROWS;
        uint64_t *words = job->background.goes_left[at * n_crowds + crowd].words;
        for (int64_t row = 0; row < n_rows; row++)
            words[row / 64] |= (uint64_t)hb_goes_left(job, node, column[row]) << row % 64;
    }
}

static hornbeam_status sort_crowd(void *context, hb_task task)
{
    const sorting *work = context;
    const hb_background *background = &work->job->background;
    const hb_rows rows = hb_rows_slice((hb_rows){.count = background->n_rows},
                                       task.index * HB_CROWD_ROWS, HB_CROWD_ROWS);
    double *values = work->values + task.worker * background->n_slots * HB_CROWD_ROWS;
    hb_feed_start(&work->feed, rows.count, values);
    HB_TRY(hb_feed_fill(&work->feed, rows, values, NULL, task.error));
    sort_at_nodes(work, task.index, values, rows.count);
    for (int64_t row = 0; background->values != NULL && row < rows.count; row++)
        for (int64_t slot = 0; slot < background->n_slots; slot++)
            background->values[(rows.first + row) * background->n_slots + slot] =
                values[slot * HB_CROWD_ROWS + row];
    return HORNBEAM_OK;
}

static hornbeam_status sort_background(hb_explanation *explanation, const hornbeam_table *table,
                                       const hb_reader *reader, hornbeam_error *error)
{
    const hb_compiled *compiled = explanation->explainer->compiled;
    const int64_t n_slots = compiled->plan.slots.count;
    const int64_t n_crowds = hb_divide_up(table->n_rows, HB_CROWD_ROWS);
    const int n_threads = (int)hb_min(n_crowds, hb_thread_count(explanation->request->n_jobs));
    const bool is_linear = compiled->plan.forest->n_linear_terms > 0;
    hb_background *background = &explanation->job.background;
    *background = (hb_background){
        table->n_rows,
        hb_allocate(n_crowds, (size_t)(explanation->explainer->n_nodes + 1) * sizeof(hb_crowd)),
        is_linear ? hb_allocate(table->n_rows, (size_t)n_slots * sizeof(double)) : NULL, n_slots};
    sorting work = {&explanation->job, hb_feed_of_values(compiled, table, reader, HB_CROWD_ROWS),
                    hb_allocate(n_threads * n_slots, HB_CROWD_ROWS * sizeof(double))};
    const hornbeam_status status = work.values == NULL || background->goes_left == NULL ||
                                           (is_linear && background->values == NULL)
                                       ? HB_OUT_OF_MEMORY(error, "the background")
                                       : hb_parallel_for(n_threads, explanation->request->cancel,
                                                         n_crowds, sort_crowd, &work, error);
    hb_free(work.values);
    return status;
}

static hornbeam_status average_scores(hb_explanation *explanation, const hornbeam_table *table,
                                      hornbeam_error *error)
{
    const int64_t n_outputs = explanation->job.forest.n_outputs;
    double *scores = hb_allocate(table->n_rows, (size_t)n_outputs * sizeof *scores);
    if (scores == NULL)
        return HB_OUT_OF_MEMORY(error, "the background");
    hb_request request = *explanation->request;
    request.is_raw = true;
    request.kernel = NULL;
    hornbeam_table rows = *table;
    rows.fields[HB_FIELD_BASELINE].width = 0;
    const hornbeam_status status =
        hb_score_table(explanation->explainer->compiled, &request, &rows, scores, NULL, error);
    for (int64_t output = 0; output < n_outputs; output++) {
        double sum = 0;
        for (int64_t row = 0; row < table->n_rows; row++)
            sum += scores[row * n_outputs + output];
        explanation->baselines[output] = sum / (double)table->n_rows;
    }
    hb_free(scores);
    return status;
}

static hornbeam_status read_background(hb_explanation *explanation, const hornbeam_table *table,
                                       hornbeam_error *error)
{
    if (table->n_rows == 0)
        return HB_FAIL(error, HORNBEAM_INVALID_DATA, "it has no rows");
    explanation->job.scale /= (double)table->n_rows;
    hb_reader *reader = NULL;
    HB_TRY(hb_reader_open(explanation->explainer->compiled->schema, table, &reader, error));
    const hornbeam_status status = sort_background(explanation, table, reader, error);
    hb_reader_close(reader);
    return status == HORNBEAM_OK ? average_scores(explanation, table, error) : status;
}

/* ---- The job ---- */

static hornbeam_status average_by_cover(hb_explanation *explanation, hornbeam_error *error)
{
    const hb_shap_job *job = &explanation->job;
    if (explanation->explainer->lacks_cover)
        return HB_FAIL(error, HORNBEAM_UNSUPPORTED,
                       "the model does not record how much of its training data reached each "
                       "node: ask for SHAP values against a background table");
    double *baselines = explanation->baselines;
    for (int64_t number = job->first_tree; number < job->end_tree; number++)
        baselines[job->trees[number].output] += job->trees[number].mean;
    for (int64_t output = 0; output < job->forest.n_outputs; output++)
        baselines[output] = baselines[output] * job->scale + job->forest.base_scores[output];
    return HORNBEAM_OK;
}

static hb_shap_job job_of(const hb_explainer *explainer, const hb_request *request,
                          hb_shap_kind kind)
{
    const hb_plan *plan = &explainer->compiled->plan;
    const bool averages = plan->forest->averages_rounds && request->n_rounds > 0;
    hb_shap_job job = {.kind = kind,
                       .forest = *plan->forest,
                       .bitmaps = plan->bitmaps,
                       .trees = explainer->trees,
                       .nodes = explainer->nodes,
                       .leaves = explainer->leaves,
                       .payouts = explainer->payouts,
                       .points = explainer->points,
                       .first_tree = explainer->first_tree[request->first_tree],
                       .end_tree = explainer->first_tree[request->end_tree],
                       .n_columns = explainer->compiled->n_columns,
                       .scale = averages ? 1 / (double)request->n_rounds : 1,
                       .n_cells = 1,
                       .n_scratch = 1};
    for (int64_t number = job.first_tree; number < job.end_tree; number++) {
        job.n_cells = hb_max(job.n_cells, hb_count_cells(kind, &job.trees[number]));
        job.n_scratch = hb_max(job.n_scratch, hb_count_scratch(kind, &job.trees[number]));
    }
    return job;
}

hornbeam_status hb_explanation_open(const hb_explainer *explainer, const hb_request *request,
                                    hb_shap_kind kind, const hornbeam_table *background,
                                    hb_explanation *explanation, hornbeam_error *error)
{
    *explanation = (hb_explanation){explainer, request, job_of(explainer, request, kind), NULL};
    const hb_shap_job *job = &explanation->job;
    if (hb_max(job->n_scratch, job->n_cells - hb_output_size(job)) > HB_MAX_SHAP_SCRATCH)
        return HB_FAIL(error, HORNBEAM_UNSUPPORTED,
                       "a tree reads thousands of features, too many for these SHAP values; those "
                       "against a background table need less memory");
    explanation->job.baselines = explanation->baselines =
        hb_allocate(explanation->job.forest.n_outputs, sizeof *explanation->baselines);
    if (explanation->baselines == NULL)
        return HB_OUT_OF_MEMORY(error, "SHAP values");
    if (kind != HB_SHAP_BY_BACKGROUND)
        return average_by_cover(explanation, error);
    hornbeam_error cause;
    const hornbeam_status status = read_background(explanation, background, &cause);
    return status == HORNBEAM_OK ? status : HB_BLAME(error, status, &cause, "background: ");
}

void hb_explanation_close(hb_explanation *explanation)
{
    hb_free(explanation->baselines);
    hb_free(explanation->job.background.goes_left);
    hb_free(explanation->job.background.values);
}

double hb_tree_nanoseconds(const hb_shap_job *job, const hb_shap_tree *tree)
{
    const double n_rows = (double)job->background.n_rows, n_nodes = tree->n_nodes;
    if (job->kind == HB_SHAP_BY_BACKGROUND && job->background.values != NULL)
        return 10 * n_rows * n_nodes;
    if (job->kind == HB_SHAP_BY_BACKGROUND)
        return 30 * ceil(n_rows / HB_CROWD_ROWS) * n_nodes;
    const double walk = n_nodes * (0.3 + 0.3 * tree->n_points);
    return job->kind == HB_SHAP_PAIRS
               ? walk * (1 + tree->n_points) + (double)hb_count_cells(job->kind, tree)
               : walk + tree->n_payouts;
}
