/* Computing the gradients, and summing them over rows, nodes and leaves. */
#include "cpu/train/state.h"

#include "base/vectorise.h"

/* Magnitudes are compared as bits, which puts NaN above everything, where it will be noticed. */
HB_SHARED void weigh_loop(hb_gradient *restrict gradients, const float *restrict weights,
                          int64_t n_rows, int64_t *largest)
{
    for (int64_t row = 0; weights != NULL && row < n_rows; row++) {
        gradients[row].hessian *= weights[row];
        gradients[row].gradient *= weights[row];
    }
    int32_t hessian = 0;
    int32_t gradient = 0;
    for (int64_t row = 0; row < n_rows; row++) {
        const int32_t hessian_bits = (int32_t)hb_float_bits(fabsf(gradients[row].hessian));
        const int32_t gradient_bits = (int32_t)hb_float_bits(fabsf(gradients[row].gradient));
        hessian = hessian_bits > hessian ? hessian_bits : hessian;
        gradient = gradient_bits > gradient ? gradient_bits : gradient;
    }
    largest[0] = hb_max(largest[0], hessian);
    largest[1] = hb_max(largest[1], gradient);
}
HB_VECTORISE(weigh,
             (hb_gradient * gradients, const float *weights, int64_t n_rows, int64_t *largest),
             (gradients, weights, n_rows, largest));

void hb_weigh_gradients(const hb_cpu *cpu, hb_gradient *gradients, const float *weights,
                        int64_t n_rows, int64_t *largest)
{
    weigh[cpu->isa](gradients, weights, n_rows, largest);
}

static void compute_block(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                          const void *context)
{
    (void)context;
    const hb_objective *objective = cpu->setup.objective;
    /* A joint loss has written its gradients already, and weighted them. */
    const bool is_joint = objective->loss->joint != NULL;
    const float *weights = is_joint ? NULL : state->block->weights;
    for (int64_t first = 0; first < state->block->n_rows; first += HB_STRIP_ROWS) {
        const hb_strip strip = hb_strip_at(cpu, state, first);
        if (objective->loss->gradients != NULL)
            objective->loss->gradients[cpu->isa](&strip, state->gradients + first);
        for (int64_t output = 0; output < objective->n_outputs; output++) {
            hb_gradient *gradients = state->gradients + output * strip.stride + first;
            for (int64_t row = 0; state->is_fitted != NULL && row < strip.n_rows; row++)
                gradients[row] = state->is_fitted[first + row] ? gradients[row] : (hb_gradient){0};
            weigh[cpu->isa](gradients, weights != NULL ? weights + first : NULL, strip.n_rows,
                            worker->sums + 2 * output);
        }
    }
}

hornbeam_status hb_cpu_compute_gradients(hb_backend *backend, uint64_t key, hb_fine_sum *largest,
                                         hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    if (cpu->setup.objective->loss->joint != NULL)
        HB_TRY(hb_cpu_joint_gradients(cpu, key, error));
    const hb_block_loop loop = {0, compute_block, .n_sums = 2 * cpu->setup.objective->n_outputs,
                                .reduction = HB_REDUCE_MAXIMUM};
    return hb_for_blocks(cpu, loop, largest, error);
}

hornbeam_status hb_cpu_write_gradients(hb_backend *backend, const hb_gradient *gradients,
                                       hornbeam_error *error)
{
    (void)error;
    const hb_cpu *cpu = hb_cpu_of(backend);
    for (int64_t output = 0; output < cpu->setup.objective->n_outputs; output++)
        for (int64_t index = 0; index < cpu->sets[0].rows->n_blocks; index++) {
            const hb_block_state *state = &cpu->sets[0].blocks[index];
            memcpy(state->gradients + output * state->block->stride, gradients,
                   (size_t)state->block->n_rows * sizeof *gradients);
            gradients += state->block->n_rows;
        }
    return HORNBEAM_OK;
}

HB_SHARED void add_magnitudes_loop(const hb_gradient *gradients, int64_t n_rows, hb_gradient scale,
                                   int64_t *sums)
{
    int64_t hessian = 0;
    int64_t gradient = 0;
    for (int64_t row = 0; row < n_rows; row++) {
        hessian += (int32_t)(gradients[row].hessian * scale.hessian);
        gradient += (int32_t)(fabsf(gradients[row].gradient) * scale.gradient);
    }
    sums[0] += hessian;
    sums[1] += gradient;
}
HB_VECTORISE(add_magnitudes,
             (const hb_gradient *gradients, int64_t n_rows, hb_gradient scale, int64_t *sums),
             (gradients, n_rows, scale, sums));

static void sum_block_magnitudes(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                                 const void *context)
{
    const hb_gradient *scales = context;
    for (int64_t output = 0; output < cpu->setup.objective->n_outputs; output++)
        add_magnitudes[cpu->isa](state->gradients + output * state->block->stride,
                                 state->block->n_rows, scales[output], worker->sums + 2 * output);
}

hornbeam_status hb_cpu_sum_magnitudes(hb_backend *backend, const hb_gradient *scales,
                                      hb_fine_sum *sums, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    const hb_block_loop loop = {0, sum_block_magnitudes, scales,
                                .n_sums = 2 * cpu->setup.objective->n_outputs};
    return hb_for_blocks(cpu, loop, sums, error);
}

/* NULL as `rows` stands for the first n_rows of the block, which need no gathering. */
HB_SHARED void add_rounded_loop(const hb_gradient *gradients, const uint16_t *rows, int32_t n_rows,
                                uint32_t first_row, hb_rounding rounding, hb_packed *sum)
{
    int32_t hessian = 0;
    int32_t gradient = 0;
    for (int32_t index = 0; index < n_rows; index++) {
        const uint32_t row = first_row + (rows != NULL ? rows[index] : (uint32_t)index);
        hessian += hb_rounded_hessian(gradients[index], rounding, row);
        gradient += hb_rounded_gradient(gradients[index], rounding, row);
    }
    *sum += hb_cell_pack(gradient, hessian);
}
HB_VECTORISE(add_rounded,
             (const hb_gradient *gradients, const uint16_t *rows, int32_t n_rows,
              uint32_t first_row, hb_rounding rounding, hb_packed *sum),
             (gradients, rows, n_rows, first_row, rounding, sum));

hb_packed hb_sum_rounded(const hb_cpu *cpu, const hb_block_state *state, int32_t node)
{
    const hb_range range = state->ranges[node];
    const hb_gradient *gradients = hb_tree_gradients(cpu, state);
    const uint32_t first_row = (uint32_t)state->block->first_row;
    hb_packed sum = 0;
    if (range.end - range.begin == state->block->n_rows) {
        add_rounded[cpu->isa](gradients, NULL, range.end, first_row, cpu->tree.rounding, &sum);
        return sum;
    }
    for (int64_t first = range.begin; first < range.end; first += HB_STRIP_ROWS) {
        const int32_t n_rows = (int32_t)hb_min(HB_STRIP_ROWS, range.end - first);
        hb_gradient gathered[HB_STRIP_ROWS];
        for (int64_t index = 0; index < n_rows; index++)
            gathered[index] = gradients[state->rows[first + index]];
        add_rounded[cpu->isa](gathered, state->rows + first, n_rows, first_row, cpu->tree.rounding,
                              &sum);
    }
    return sum;
}

typedef struct node_list {
    const int32_t *nodes;
    int64_t n_nodes;
} node_list;

static void sum_block_nodes(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                            const void *context)
{
    const node_list *list = context;
    for (int64_t index = 0; index < list->n_nodes; index++)
        worker->sums[index] += hb_sum_rounded(cpu, state, list->nodes[index]);
}

hornbeam_status hb_cpu_sum_nodes(hb_backend *backend, const int32_t *nodes, int64_t n_nodes,
                                 hb_packed *sums, hornbeam_error *error)
{
    const node_list list = {nodes, n_nodes};
    const hb_block_loop loop = {0, sum_block_nodes, &list, .n_sums = n_nodes};
    return hb_for_blocks(hb_cpu_of(backend), loop, sums, error);
}

HB_SHARED void add_fine_loop(const hb_gradient *gradients, int64_t n_rows, hb_gradient scale,
                             int64_t *sums)
{
    hb_fine_sum sum = {0, 0};
    for (int64_t row = 0; row < n_rows; row++) {
        sum.hessian += (int64_t)(gradients[row].hessian * scale.hessian);
        sum.gradient += (int64_t)(gradients[row].gradient * scale.gradient);
    }
    sums[0] += sum.hessian;
    sums[1] += sum.gradient;
}
HB_VECTORISE(add_fine,
             (const hb_gradient *gradients, int64_t n_rows, hb_gradient scale, int64_t *sums),
             (gradients, n_rows, scale, sums));

static void sum_block_leaves(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                             const void *context)
{
    const node_list *leaves = context;
    const hb_gradient *gradients = hb_tree_gradients(cpu, state);
    const hb_gradient scale = {cpu->tree.rounding.scale.hessian * HB_FINE_SCALE,
                               cpu->tree.rounding.scale.gradient * HB_FINE_SCALE};
    hb_prefetch_all(gradients, state->block->n_rows * (int64_t)sizeof *gradients);
    for (int64_t leaf = 0; leaf < leaves->n_nodes; leaf++) {
        const hb_range range = state->ranges[leaves->nodes[leaf]];
        for (int64_t first = range.begin; first < range.end; first += HB_STRIP_ROWS) {
            const int64_t n_rows = hb_min(HB_STRIP_ROWS, range.end - first);
            hb_gradient gathered[HB_STRIP_ROWS];
            for (int64_t index = 0; index < n_rows; index++)
                gathered[index] = gradients[state->rows[first + index]];
            add_fine[cpu->isa](gathered, n_rows, scale, worker->sums + 2 * leaf);
        }
    }
}

hornbeam_status hb_cpu_sum_leaves(hb_backend *backend, const int32_t *leaves, int64_t n_leaves,
                                  hb_fine_sum *sums, hornbeam_error *error)
{
    const node_list list = {leaves, n_leaves};
    const hb_block_loop loop = {0, sum_block_leaves, &list, .n_sums = 2 * n_leaves};
    return hb_for_blocks(hb_cpu_of(backend), loop, sums, error);
}
