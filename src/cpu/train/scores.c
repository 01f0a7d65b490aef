/* The running scores of each set of rows, and the metrics taken from them. */
#include "cpu/train/state.h"

static void start_scores(const hb_objective *objective, const hb_block_state *state)
{
    const hb_row_block *block = state->block;
    for (int64_t output = 0; output < objective->n_outputs; output++) {
        double *scores = state->scores + output * block->stride;
        for (int64_t row = 0; row < block->n_rows; row++)
            scores[row] = objective->base_scores[output];
        for (int64_t row = 0; block->baseline != NULL && row < block->n_rows; row++)
            scores[row] += block->baseline[row * objective->n_outputs + output];
    }
}

static void lay_out_blocks(const hb_cpu *cpu, hb_set_state *set, const uint8_t *is_fitted)
{
    const hb_objective *objective = cpu->setup.objective;
    for (int64_t index = 0, first = 0; index < set->rows->n_blocks; index++) {
        const hb_row_block *block = &set->rows->blocks[index];
        set->blocks[index] = (hb_block_state){
            .set = set->rows,
            .block = block,
            .is_fitted = is_fitted != NULL ? is_fitted + first : NULL,
            .scores = set->scores + first * objective->n_outputs,
            .gradients = cpu->n_sets == 0
                             ? set->gradients + first * hb_n_gradient_columns(&cpu->setup)
                             : NULL,
            .rows = set->positions + first,
        };
        start_scores(objective, &set->blocks[index]);
        first += block->stride;
    }
}

hornbeam_status hb_cpu_add_rows(hb_backend *backend, const hb_row_set *rows, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    if (!hb_reserve(&cpu->sets, &cpu->sets_capacity, cpu->n_sets + 1, sizeof *cpu->sets))
        return HB_OUT_OF_MEMORY(error, "the scores");
    const bool is_training = cpu->n_sets == 0;
    const int64_t n_places = rows->n_blocks > 0 ? rows->n_blocks * rows->blocks[0].stride : 0;
    const int64_t n_scores = n_places * cpu->setup.objective->n_outputs;
    hb_set_state set = {
        .rows = rows,
        .blocks = hb_allocate(rows->n_blocks, sizeof *set.blocks),
        .scores = hb_allocate_aligned(n_scores, sizeof *set.scores),
        .gradients = hb_allocate_aligned(
            is_training ? n_places * hb_n_gradient_columns(&cpu->setup) : 0, sizeof *set.gradients),
        .positions = hb_allocate_aligned(n_places + HB_POSITIONS_SLACK, sizeof *set.positions),
    };
    if (set.blocks == NULL || set.scores == NULL || set.gradients == NULL ||
        set.positions == NULL) {
        hb_set_state_release(&set);
        return HB_OUT_OF_MEMORY(error, "the scores and gradients");
    }
    lay_out_blocks(cpu, &set, is_training ? cpu->setup.is_fitted : NULL);
    cpu->sets[cpu->n_sets++] = set;
    return HORNBEAM_OK;
}

void hb_set_state_release(hb_set_state *set)
{
    for (int64_t block = 0; set->blocks != NULL && block < set->rows->n_blocks; block++)
        hb_free(set->blocks[block].ranges);
    hb_free(set->blocks);
    hb_free_aligned(set->scores);
    hb_free_aligned(set->gradients);
    hb_free_aligned(set->positions);
}

hb_strip hb_strip_at(const hb_cpu *cpu, const hb_block_state *state, int64_t first_row)
{
    return (hb_strip){
        .objective = cpu->setup.objective,
        .n_rows = hb_min(HB_STRIP_ROWS, state->block->n_rows - first_row),
        .stride = state->block->stride,
        .scores = state->scores + first_row,
        .labels = state->block->labels + first_row,
        .label_stride = state->block->label_stride,
    };
}

static void sum_block_metric(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                             const void *context)
{
    const float *weights = state->block->weights;
    for (int64_t first = 0; first < state->block->n_rows; first += HB_STRIP_ROWS)
        hb_metric_add_strip(context, cpu->isa, hb_strip_at(cpu, state, first),
                            weights != NULL ? weights + first : NULL, (hb_exact_sum *)worker->sums);
}

hornbeam_status hb_cpu_sum_metric(hb_backend *backend, int64_t set, const hb_metric *metric,
                                  hb_exact_sum *sums, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    if (metric->sum_jointly != NULL)
        return hb_cpu_sum_joint_metric(cpu, set, metric, sums, error);
    const hb_block_loop loop = {set, sum_block_metric, metric,
                                .n_sums =
                                    HB_SUM_DIGITS * hb_metric_n_sums(metric, cpu->setup.objective)};
    return hb_for_blocks(cpu, loop, sums, error);
}

hornbeam_status hb_cpu_read_scores(hb_backend *backend, int64_t set, double *scores,
                                   hornbeam_error *error)
{
    (void)error;
    const hb_cpu *cpu = hb_cpu_of(backend);
    for (int64_t output = 0; output < cpu->setup.objective->n_outputs; output++)
        for (int64_t index = 0; index < cpu->sets[set].rows->n_blocks; index++) {
            const hb_block_state *state = &cpu->sets[set].blocks[index];
            memcpy(scores, state->scores + output * state->block->stride,
                   (size_t)state->block->n_rows * sizeof *scores);
            scores += state->block->n_rows;
        }
    return HORNBEAM_OK;
}

hornbeam_status hb_cpu_write_scores(hb_backend *backend, int64_t set, const double *scores,
                                    hornbeam_error *error)
{
    (void)error;
    const hb_cpu *cpu = hb_cpu_of(backend);
    for (int64_t output = 0; output < cpu->setup.objective->n_outputs; output++)
        for (int64_t index = 0; index < cpu->sets[set].rows->n_blocks; index++) {
            const hb_block_state *state = &cpu->sets[set].blocks[index];
            memcpy(state->scores + output * state->block->stride, scores,
                   (size_t)state->block->n_rows * sizeof *scores);
            scores += state->block->n_rows;
        }
    return HORNBEAM_OK;
}

const hb_row_set *hb_cpu_rows_of(hb_backend *backend, int64_t set)
{
    const hb_cpu *cpu = hb_cpu_of(backend);
    return set < cpu->n_sets ? cpu->sets[set].rows : NULL;
}
