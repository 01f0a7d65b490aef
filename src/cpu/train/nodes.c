/* Which rows are in which node: drawing a tree's rows, splitting them, and scoring them. */
#include "cpu/train/state.h"

#include "base/vectorise.h"
#include "cpu/train/lines.h"
#include "cpu/train/vectors.h"

static hornbeam_status reserve_nodes(const hb_set_state *set, int64_t n_nodes,
                                     hornbeam_error *error)
{
    for (int64_t index = 0; index < set->rows->n_blocks; index++) {
        hb_block_state *state = &set->blocks[index];
        if (!hb_reserve(&state->ranges, &state->ranges_capacity, hb_max(n_nodes, 128),
                        sizeof *state->ranges))
            return HB_OUT_OF_MEMORY(error, "the nodes of a tree");
    }
    return HORNBEAM_OK;
}

static void list_all_rows(hb_block_state *state)
{
    const int32_t n_rows = state->block->n_rows;
    for (int32_t row = 0; row < n_rows; row++)
        state->rows[row] = (uint16_t)row;
}

HB_SHARED void draw_loop(uint64_t key, uint32_t limit, uint32_t first_row, int32_t n_rows,
                         uint8_t *restrict is_drawn)
{
    for (int32_t row = 0; row < n_rows; row++)
        is_drawn[row] = hb_random_for_row(key, first_row + (uint32_t)row) <= limit;
}
HB_VECTORISE(draw,
             (uint64_t key, uint32_t limit, uint32_t first_row, int32_t n_rows, uint8_t *is_drawn),
             (key, limit, first_row, n_rows, is_drawn));

HB_SHARED void skip_empty_loop(const hb_gradient *restrict gradients, int32_t n_rows,
                               uint8_t *restrict is_drawn)
{
    for (int32_t row = 0; row < n_rows; row++)
        is_drawn[row] &= !hb_gradient_is_empty(gradients[row]);
}
HB_VECTORISE(skip_empty, (const hb_gradient *gradients, int32_t n_rows, uint8_t *is_drawn),
             (gradients, n_rows, is_drawn));

static void start_block(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                        const void *context)
{
    (void)context;
    const int32_t n_rows = state->n_drawn = state->block->n_rows;
    list_all_rows(state);
    if (cpu->tree.sample_limit < UINT32_MAX || state->is_fitted != NULL ||
        cpu->tree.skips_empty_rows) {
        uint8_t *restrict is_drawn = worker->column;
        draw[cpu->isa](cpu->tree.sample_key, cpu->tree.sample_limit,
                       (uint32_t)state->block->first_row, n_rows, is_drawn);
        for (int32_t row = 0; state->is_fitted != NULL && row < n_rows; row++)
            is_drawn[row] &= state->is_fitted[row];
        if (cpu->tree.skips_empty_rows)
            skip_empty[cpu->isa](hb_tree_gradients(cpu, state), n_rows, is_drawn);
        const hb_bin_set only_one = {{1U << 1}};
        state->n_drawn =
            cpu->kernels->partition(state->rows, n_rows, is_drawn, &only_one, worker->spare_rows);
    }
    state->ranges[0] = (hb_range){0, (uint16_t)state->n_drawn};
    state->is_in_order = state->n_drawn == n_rows;
    worker->sums[0] += hb_sum_rounded(cpu, state, 0);
    worker->sums[1] += state->n_drawn;
}

hornbeam_status hb_cpu_start_tree(hb_backend *backend, const hb_tree_setup *setup, hb_totals *root,
                                  hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    cpu->tree = *setup;
    HB_TRY(reserve_nodes(&cpu->sets[0], 1, error));
    return hb_for_blocks(cpu, (hb_block_loop){0, start_block, .n_sums = 2}, root, error);
}

/* Writes out a sparse column, correctly for the given rows only. */
static const uint8_t *expand_column(const hb_cpu *cpu, const hb_row_block *block, int32_t column,
                                    const uint16_t *rows, int n_rows, uint8_t *restrict bins)
{
    const uint8_t unstored = cpu->binning->columns[column].cuts->unstored_bin;
    if (n_rows * 32 > block->n_rows)
        memset(bins, unstored, (size_t)block->n_rows);
    else
        for (int index = 0; index < n_rows; index++)
            bins[rows[index]] = unstored;
    int64_t first = hb_first_entry_from(block, column);
    for (; first < block->n_entries && block->entries[first] < hb_entry(column + 1, 0, 0); first++)
        bins[hb_entry_row(block->entries[first])] = (uint8_t)block->entries[first];
    return bins;
}

static void split_range(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                        const hb_node_split *split)
{
    const hb_row_block *block = state->block;
    const hb_range range = state->ranges[split->node];
    uint16_t *rows = state->rows + range.begin;
    const int n_rows = range.end - range.begin;
    int n_left = 0;
    state->is_in_order = false;
    if (n_rows > 0) {
        const uint8_t *bins =
            block->by_column != NULL
                ? block->by_column + split->column * block->stride
                : expand_column(cpu, block, split->column, rows, n_rows, worker->column);
        n_left = cpu->kernels->partition(rows, n_rows, bins, &split->goes_left, worker->spare_rows);
    }
    const uint16_t middle = (uint16_t)(range.begin + n_left);
    state->ranges[split->left] = (hb_range){range.begin, middle};
    state->ranges[split->left + 1] = (hb_range){middle, range.end};
}

typedef struct split_list {
    const hb_node_split *splits;
    int64_t n_splits;
} split_list;

static void split_block(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                        const void *context)
{
    const split_list *list = context;
    for (int64_t index = 0; index < list->n_splits; index++) {
        split_range(cpu, state, worker, &list->splits[index]);
        for (int side = 0; side < 2; side++) {
            const hb_range child = state->ranges[list->splits[index].left + side];
            worker->sums[2 * index + side] += child.end - child.begin;
        }
    }
}

hornbeam_status hb_cpu_split_nodes(hb_backend *backend, const hb_node_split *splits,
                                   int64_t n_splits, int64_t *n_rows, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    int64_t n_nodes = 0;
    for (int64_t index = 0; index < n_splits; index++)
        n_nodes = hb_max(n_nodes, splits[index].left + 2);
    HB_TRY(reserve_nodes(&cpu->sets[0], n_nodes, error));
    const split_list list = {splits, n_splits};
    const bool is_brief = n_splits == 1 && hb_count_node_rows(cpu, splits[0].node) < HB_BRIEF_ROWS;
    const hb_block_loop loop = {0, split_block, &list, is_brief, .n_sums = 2 * n_splits};
    return hb_for_blocks(cpu, loop, n_rows, error);
}

static void add_leaves(const hb_cpu *cpu, const hb_block_state *state, hb_worker *worker,
                       const hb_finished_tree *tree)
{
    if (tree->is_vector) {
        hb_mark_leaves(state, tree->leaves, tree->n_leaves, worker);
        return;
    }
    double *restrict scores = state->scores + cpu->tree.output * state->block->stride;
    hb_prefetch_all(scores, state->block->n_rows * (int64_t)sizeof *scores);
    if (tree->lines != NULL) {
        hb_add_lines(state, tree, scores);
        return;
    }
    for (int64_t leaf = 0; leaf < tree->n_leaves; leaf++) {
        const hb_range range = state->ranges[tree->leaves[leaf]];
        const double value = tree->values[leaf];
        for (int64_t place = range.begin; place < range.end; place++)
            scores[state->rows[place]] += value;
    }
}

/* The rows that took no part in growing the tree follow its splits now. */
static void split_undrawn(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                          const hb_finished_tree *tree)
{
    if (state->n_drawn == 0)
        list_all_rows(state);
    state->ranges[0] = (hb_range){(uint16_t)state->n_drawn, (uint16_t)state->block->n_rows};
    for (int64_t split = 0; split < tree->n_splits; split++)
        split_range(cpu, state, worker, &tree->splits[split]);
}

static void add_tree_to_block(const hb_cpu *cpu, hb_block_state *state, hb_worker *worker,
                              const void *context)
{
    const hb_finished_tree *tree = context;
    if (state->n_drawn > 0)
        add_leaves(cpu, state, worker, tree);
    if (state->n_drawn < state->block->n_rows) {
        split_undrawn(cpu, state, worker, tree);
        add_leaves(cpu, state, worker, tree);
    }
    if (tree->is_vector)
        hb_add_vector_leaves(cpu, state, tree->values, worker);
}

hornbeam_status hb_cpu_add_tree(hb_backend *backend, const hb_finished_tree *tree,
                                hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    int64_t n_nodes = 1;
    for (int64_t leaf = 0; leaf < tree->n_leaves; leaf++)
        n_nodes = hb_max(n_nodes, tree->leaves[leaf] + 1);
    for (int64_t set = 0; set < cpu->n_sets; set++) {
        HB_TRY(reserve_nodes(&cpu->sets[set], n_nodes, error));
        HB_TRY(hb_for_blocks(cpu, (hb_block_loop){set, add_tree_to_block, .context = tree}, NULL,
                             error));
    }
    return HORNBEAM_OK;
}

/* With no row drawn, every row follows the tree's splits. */
hornbeam_status hb_cpu_add_earlier_tree(hb_backend *backend, int64_t output,
                                        const hb_finished_tree *tree, hornbeam_error *error)
{
    hb_cpu *cpu = hb_cpu_of(backend);
    cpu->tree.output = output;
    for (int64_t block = 0; block < cpu->sets[0].rows->n_blocks; block++)
        cpu->sets[0].blocks[block].n_drawn = 0;
    return hb_cpu_add_tree(backend, tree, error);
}
