#include "cpu/train/backend.h"

#include "cpu/train/lines.h"
#include "cpu/train/sampling.h"
#include "cpu/train/state.h"
#include "cpu/train/vectors.h"

enum { FEWEST_SLOTS = 4, SLOT_BYTES = 512 << 20 };

static void free_backend(hb_backend *backend)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    for (int64_t set = 0; set < cpu->n_sets; set++)
        hb_set_state_release(&cpu->sets[set]);
    for (int index = 0; cpu->workers != NULL && index < cpu->setup.n_threads; index++) {
        if (cpu->workers[index] != NULL) {
            hb_free(cpu->workers[index]->sums);
            hb_free(cpu->workers[index]->best);
            hb_free_aligned(cpu->workers[index]->residuals);
        }
        hb_free_aligned(cpu->workers[index]);
    }
    for (int32_t slot = 0; cpu->slots != NULL && slot < backend->n_slots; slot++)
        hb_free_aligned(cpu->slots[slot]);
    hb_search_plan_free(cpu->plan);
    hb_cpu_joint_release(cpu);
    hb_free_aligned(cpu->leaf_rows.residuals);
    hb_free_aligned(cpu->leaf_rows.counts);
    hb_free(cpu->sets);
    hb_free(cpu->workers);
    hb_free(cpu->slots);
    hb_free(cpu->shared_gains);
    hb_free(cpu->root_orders);
    hb_free(cpu);
}

static const hb_backend_functions functions = {
    .free = free_backend,
    .add_rows = hb_cpu_add_rows,
    .compute_gradients = hb_cpu_compute_gradients,
    .write_gradients = hb_cpu_write_gradients,
    .sum_magnitudes = hb_cpu_sum_magnitudes,
    .count_sizes = hb_cpu_count_sizes,
    .weigh_rows = hb_cpu_weigh_rows,
    .project_gradients = hb_cpu_project_gradients,
    .start_tree = hb_cpu_start_tree,
    .split_nodes = hb_cpu_split_nodes,
    .sum_nodes = hb_cpu_sum_nodes,
    .search = hb_cpu_search,
    .take_shared_split = hb_cpu_take_shared_split,
    .test_columns = hb_cpu_test_columns,
    .sum_leaves = hb_cpu_sum_leaves,
    .sum_vector_leaves = hb_cpu_sum_vector_leaves,
    .sum_lines = hb_cpu_sum_lines,
    .probe_leaves = hb_cpu_probe_leaves,
    .add_tree = hb_cpu_add_tree,
    .add_earlier_tree = hb_cpu_add_earlier_tree,
    .rows_of = hb_cpu_rows_of,
    .write_scores = hb_cpu_write_scores,
    .sum_metric = hb_cpu_sum_metric,
    .read_scores = hb_cpu_read_scores,
};

static hornbeam_status allocate_working_memory(hb_cpu *cpu, hornbeam_error *error)
{
    cpu->slots = hb_allocate(cpu->backend.n_slots, sizeof(hb_packed *));
    cpu->workers = hb_allocate(cpu->setup.n_threads, sizeof(hb_worker *));
    if (cpu->slots == NULL || cpu->workers == NULL)
        return HB_OUT_OF_MEMORY(error, "the trainer");
    for (int index = 0; index < cpu->setup.n_threads; index++) {
        hb_worker *worker = cpu->workers[index] = hb_allocate_resident(1, sizeof *worker);
        if (worker == NULL)
            return HB_OUT_OF_MEMORY(error, "the trainer");
        memset(worker, 0, sizeof *worker);
    }
    if (cpu->setup.shares_splits) {
        cpu->shared_gains = hb_allocate(2 * cpu->binning->n_cells, sizeof *cpu->shared_gains);
        cpu->root_orders = hb_allocate(cpu->binning->n_columns, sizeof *cpu->root_orders);
        if (cpu->shared_gains == NULL || cpu->root_orders == NULL)
            return HB_OUT_OF_MEMORY(error, "the gains of a level");
    }
    return hb_cpu_add_rows(&cpu->backend, &cpu->setup.dataset->rows, error);
}

hornbeam_status hb_cpu_backend_create(const hb_backend_setup *setup, const hb_kernel *kernel,
                                      hb_backend **backend, hornbeam_error *error)
{
    hb_cpu *cpu = hb_allocate(1, sizeof *cpu);
    if (cpu == NULL)
        return HB_OUT_OF_MEMORY(error, "the trainer");
    const int64_t n_cells = setup->dataset->binning.n_cells * (setup->counts_rows ? 2 : 1);
    const int64_t n_slots = SLOT_BYTES / (int64_t)sizeof(hb_packed) / hb_max(1, n_cells);
    *cpu = (hb_cpu){
        .backend = {&functions, NULL, (int32_t)hb_max(FEWEST_SLOTS, hb_min(HB_MAX_SLOTS, n_slots))},
        .setup = *setup,
        .binning = &setup->dataset->binning,
        .kernels = kernel->functions,
        .isa = kernel->isa,
        .histogram_cells = n_cells,
    };
    const hornbeam_status status = allocate_working_memory(cpu, error);
    if (status == HORNBEAM_OK)
        *backend = &cpu->backend;
    else
        free_backend(&cpu->backend);
    return status;
}
