/* The running scores, and the gradients and metrics that come from them. */
#include "cuda/train/jobs.cuh"

extern "C" {
#include "loss/formulas.h"
}

/* Every row walks the tree, drawn or not. Going by the leaves' lists would scatter the scores. */
HB_KERNEL(hb_add_tree_kernel, hb_add_tree_job, HB_CUDA_THREADS, 0)
{
    const int64_t row = hb_grid_thread();
    if (row >= job.bins.n_rows)
        return;
    const hb_cuda_node *node = job.nodes;
    while (node->left != 0) {
        const uint8_t bin = job.bins.by_column[node->column * job.bins.n_rows + row];
        node = job.nodes + node->left + !hb_bin_set_has(&node->goes_left, bin);
    }
    for (int64_t output = 0; output < job.width; output++)
        job.scores[output * job.bins.n_rows + row] +=
            job.vectors[node->column * job.width + output];
    if (job.width == 0)
        job.scores[row] += job.lines != nullptr ? hb_line_at(&job.lines[node->column], &job.numbers,
                                                             row, node->value)
                                                : node->value;
}

/* ---- Gradients ---- */

#define GRADIENTS_CASE(name, ...)                                                                  \
    case HB_GRADIENTS_##name:                                                                      \
        return hb_##name##_gradients_loop(&strip, gradients);

/* Without a formula, the gradients are there already. */
HB_DEVICE_FUNCTION void apply_loss(int64_t formula, const hb_strip &strip, hb_gradient *gradients)
{
    switch (formula) {
        HB_LOSS_FORMULAS(GRADIENTS_CASE)
    }
}

HB_KERNEL(hb_gradients_kernel, hb_gradients_job, HB_CUDA_THREADS, 0)
{
    const hb_cuda_scores &set = job.set;
    const int64_t row = hb_grid_thread();
    if (row >= set.n_rows)
        return;
    apply_loss(job.formula, hb_cuda_strip(&set, row), job.gradients + row);
    const bool is_fitted = job.is_fitted == nullptr || job.is_fitted[row];
    if (is_fitted && set.weights == nullptr)
        return;
    for (int64_t output = 0; output < set.n_outputs; output++) {
        hb_gradient &found = job.gradients[output * set.n_rows + row];
        found.hessian = is_fitted ? found.hessian * set.weights[row] : 0;
        found.gradient = is_fitted ? found.gradient * set.weights[row] : 0;
    }
}

HB_DEVICE_FUNCTION void raise_to(int64_t *largest, int64_t bits)
{
    const uint32_t of_warp = hb_warp_max((uint32_t)bits);
    if (hb_lane() == 0)
        atomicMax(reinterpret_cast<unsigned long long *>(largest), (unsigned long long)of_warp);
}

HB_KERNEL(hb_magnitudes_kernel, hb_magnitudes_job, HB_CUDA_THREADS, 0)
{
    const int64_t output = blockIdx.x % job.n_outputs;
    const int64_t first = blockIdx.x / job.n_outputs * HB_CUDA_BLOCK_ITEMS;
    const int64_t end = hb_min(first + HB_CUDA_BLOCK_ITEMS, job.n_rows);
    hb_fine_sum found = {0, 0};
    for (int64_t row = first + threadIdx.x; row < end; row += HB_CUDA_THREADS) {
        const hb_gradient value = hb_load_gradient(job.gradients + output * job.n_rows + row);
        if (job.scales != nullptr) {
            found.hessian += (int32_t)(value.hessian * job.scales[output].hessian);
            found.gradient += (int32_t)(fabsf(value.gradient) * job.scales[output].gradient);
        } else {
            found.hessian = hb_max(found.hessian, hb_float_bits(value.hessian) & INT32_MAX);
            found.gradient = hb_max(found.gradient, hb_float_bits(value.gradient) & INT32_MAX);
        }
    }
    if (job.scales != nullptr) {
        hb_warp_add_to(&job.results[output].hessian, found.hessian);
        hb_warp_add_to(&job.results[output].gradient, found.gradient);
    } else {
        raise_to(&job.results[output].hessian, found.hessian);
        raise_to(&job.results[output].gradient, found.gradient);
    }
}

/* ---- Metrics ---- */

#define VALUES_CASE(name)                                                                          \
    case HB_VALUES_##name:                                                                         \
        hb_##name##_values_loop(&strip, &value);                                                   \
        break;

HB_DEVICE_FUNCTION double metric_of(const hb_metric_job &job, int64_t row)
{
    hb_strip strip = hb_cuda_strip(&job.set, row);
    strip.output = job.output;
    strip.mean = job.mean;
    double value = 0;
    switch (job.formula) {
        HB_METRIC_FORMULAS(VALUES_CASE)
    }
    return value;
}

HB_KERNEL(hb_metric_kernel, hb_metric_job, HB_CUDA_THREADS, 0)
{
    hb_exact_sum sum = {};
    for (int64_t row = hb_grid_thread(); row < job.set.n_rows; row += hb_grid_threads()) {
        const double value = metric_of(job, row);
        hb_exact_sum_add(&sum, job.set.weights != nullptr ? job.set.weights[row] * value : value);
    }
    hb_warp_add_sum(job.digits, sum);
}
