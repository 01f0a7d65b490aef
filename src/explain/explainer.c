#include "explain/explainer.h"

#include "cpu/explain/cover.h"
#include "explain/players.h"
#include "explain/quadrature.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Where a player stands on the path that is being traced. */
typedef struct standing {
    int32_t in_tree; /* its number there, or -1 */
    int32_t edge;    /* as a node's `earlier` */
    double kept_share;
} standing;

typedef struct draft {
    hb_explainer *explainer;
    const hb_plan *plan;
    hb_players players;
    standing *standings; /* of each player */
    int32_t *in_tree;    /* the players that the tree has */
    int64_t *rules;      /* by number of points: one more than where that rule starts, or 0 */
    int64_t payouts_capacity, points_capacity;
    bool has_split, has_cover;
} draft;

/* ---- Nodes ---- */

static double usable_cover(const hb_node *node)
{
    return fmin(fmax(node->cover, 0), 0x1p1022);
}

/* Where no training row came, neither side is preferred. */
static double left_share(draft *work, const hb_node *nodes, const hb_node *node)
{
    const double left = usable_cover(&nodes[node->left]);
    const double both = left + usable_cover(&nodes[node->right]);
    work->has_split = true;
    work->has_cover |= both > 0;
    return both > 0 ? left / both : 0.5;
}

/* The place that stands for a leaf. A linear tree has each leaf's constant after its values. */
static hb_place expand_leaf(const draft *work, const hb_tree *source, hb_place leaf,
                            hb_shap_tree *tree)
{
    const hb_forest *forest = work->plan->forest;
    if (source->first_linear_leaf < 0)
        return leaf;
    const hb_linear_leaf *linear = &forest->linear_leaves[source->first_linear_leaf + ~leaf];
    const hb_place constant = leaf - source->n_leaves, first = tree->n_nodes;
    for (int64_t k = 0; k < linear->n_terms; k++, tree->n_nodes++) {
        const hb_linear_term *term = &forest->linear_terms[linear->first_term + k];
        const hb_place left = k + 1 < linear->n_terms ? tree->n_nodes + 1 : constant;
        work->explainer->nodes[tree->first_node + tree->n_nodes] =
            (hb_shap_node){.fork = {.threshold = INFINITY,
                                    .slot = work->plan->slots.of_feature[term->feature],
                                    .next = {left, leaf, leaf}},
                           .coefficient = term->coefficient,
                           .is_term = true};
    }
    return linear->n_terms > 0 ? first : constant;
}

/* Returns the root's place. Children come after their parents. */
static hb_place copy_nodes(draft *work, int64_t number, hb_shap_tree *tree)
{
    const hb_tree *source = &work->plan->forest->trees[number];
    const hb_node *sources = work->plan->forest->nodes + source->first_node;
    const hb_place root = work->plan->roots[number];
    hb_shap_node *node = work->explainer->nodes + tree->first_node;
    tree->n_nodes = source->n_nodes - source->n_leaves;
    const hb_fork *fork = work->plan->forks + hb_max(root, 0);
    for (int32_t k = 0; k < source->n_nodes; k++) {
        if (sources[k].kind == HB_NODE_LEAF)
            continue;
        *node =
            (hb_shap_node){.fork = *fork++, .left_share = left_share(work, sources, sources + k)};
        hb_place *next = node++->fork.next;
        for (int side = 0; side < 2; side++)
            next[side] =
                next[side] >= 0 ? next[side] - root : expand_leaf(work, source, next[side], tree);
        next[2] = next[!sources[k].missing_left];
    }
    return root >= 0 ? 0 : expand_leaf(work, source, root, tree);
}

static void meet_player(draft *work, hb_shap_tree *tree, hb_shap_node *node, int32_t player)
{
    standing *stands = &work->standings[player];
    if (stands->in_tree < 0) {
        work->in_tree[tree->n_players] = player;
        stands->in_tree = tree->n_players++;
    }
    node->player = stands->in_tree;
    node->earlier = stands->edge;
    node->kept_share = stands->kept_share;
}

/* Links each node to its parent and to its player's last split, and measures the paths. */
static void trace_paths(draft *work, hb_shap_tree *tree)
{
    hb_shap_node *nodes = work->explainer->nodes + tree->first_node;
    nodes[0].parent = -1;
    int32_t level = 0, n_on_path = 0;
    int side = 0;
    for (const hb_shap_node *at = nodes; at != NULL; at = hb_step_on(nodes, at, &side)) {
        hb_shap_node *node = &nodes[at - nodes];
        const int32_t player = work->players.of_slot[hb_node_slot(node)];
        if (side == 0) {
            meet_player(work, tree, node, player);
            n_on_path += node->earlier < 0;
            tree->depth = (int32_t)hb_max(tree->depth, level + 1);
            tree->n_points = (int32_t)hb_max(tree->n_points, (n_on_path + 1) / 2);
        }
        while (side < 2 && node->fork.next[side] < 0)
            side++;
        if (side == 2) {
            work->standings[player] = (standing){node->player, node->earlier, node->kept_share};
            n_on_path -= node->earlier < 0;
            level--;
            continue;
        }
        const double share = side == 0 ? node->left_share : 1 - node->left_share;
        work->standings[player] =
            (standing){node->player, 2 * level++ + side, node->kept_share * share};
        nodes[node->fork.next[side]].parent = 2 * (int32_t)(node - nodes) + side;
    }
}

static bool test_alike(const hb_fork *one, const hb_fork *other)
{
    return one->slot == other->slot &&
           hb_double_bits(one->threshold) == hb_double_bits(other->threshold) &&
           (one->next[2] == one->next[0]) == (other->next[2] == other->next[0]);
}

static int32_t number_tests(hb_shap_node *nodes, int32_t n_nodes)
{
    const hb_fork *tests[HB_FEW_TESTS];
    int32_t n_tests = 0;
    for (hb_shap_node *node = nodes; node < nodes + n_nodes; node++) {
        while (node->test < n_tests && !test_alike(tests[node->test], &node->fork))
            node->test++;
        if (node->test == HB_FEW_TESTS || node->is_term)
            return 0;
        if (node->test == n_tests)
            tests[n_tests++] = &node->fork;
    }
    return n_tests;
}

/* ---- What goes with the nodes ---- */

static int compare_payouts(const void *a, const void *b)
{
    const hb_payout *one = a, *other = b;
    return one->column != other->column ? one->column - other->column : one->player - other->player;
}

static bool list_payouts(draft *work, hb_shap_tree *tree)
{
    hb_explainer *explainer = work->explainer;
    tree->first_payout = explainer->n_payouts;
    for (int32_t number = 0; number < tree->n_players; number++) {
        const hb_player *player = &work->players.players[work->in_tree[number]];
        work->standings[work->in_tree[number]].in_tree = -1;
        if (!hb_reserve(&explainer->payouts, &work->payouts_capacity,
                        explainer->n_payouts + player->n_columns, sizeof *explainer->payouts))
            return false;
        for (int32_t k = 0; k < player->n_columns; k++)
            explainer->payouts[explainer->n_payouts++] =
                (hb_payout){number, player->columns[k], 1.0 / player->n_columns};
    }
    tree->n_payouts = (int32_t)(explainer->n_payouts - tree->first_payout);
    qsort(explainer->payouts + tree->first_payout, (size_t)tree->n_payouts,
          sizeof *explainer->payouts, compare_payouts);
    return true;
}

static bool find_rule(draft *work, hb_shap_tree *tree)
{
    hb_explainer *explainer = work->explainer;
    /* It would take long to find, and could never be used. */
    if (hb_cover_scratch(tree) > HB_MAX_SHAP_SCRATCH)
        return true;
    if (work->rules[tree->n_points] == 0) {
        if (!hb_reserve(&explainer->points, &work->points_capacity,
                        explainer->n_points + tree->n_points, sizeof *explainer->points))
            return false;
        hb_quadrature(tree->n_points, explainer->points + explainer->n_points);
        work->rules[tree->n_points] = explainer->n_points + 1;
        explainer->n_points += tree->n_points;
    }
    tree->first_point = work->rules[tree->n_points] - 1;
    return true;
}

/* The values are those that scoring adds, after its rounding, so that rows sum to its scores. */
static void copy_leaves(const draft *work, const hb_tree *source, int32_t output)
{
    const hb_forest *forest = work->plan->forest;
    const hb_leaves *rounded = &work->plan->leaves;
    hb_explainer *explainer = work->explainer;
    for (int64_t leaf = 0; leaf < source->n_leaves; leaf++) {
        const int64_t at = source->first_value + leaf * source->width + (output - source->output);
        explainer->leaves[explainer->n_leaves++] =
            rounded->kind == HB_SUM_DOUBLE ? forest->values[at]
                                           : (double)rounded->values[at] * rounded->steps[output];
    }
    for (int64_t leaf = 0; source->first_linear_leaf >= 0 && leaf < source->n_leaves; leaf++)
        explainer->leaves[explainer->n_leaves++] =
            forest->linear_leaves[source->first_linear_leaf + leaf].constant;
}

/* `means` has room for a value for each node. */
static double mean_of(const hb_explainer *explainer, const hb_shap_tree *tree, hb_place root,
                      double *means)
{
    const double *leaves = explainer->leaves + tree->first_leaf;
    for (int32_t k = tree->n_nodes - 1; k >= 0; k--) {
        const hb_shap_node *node = &explainer->nodes[tree->first_node + k];
        const hb_place left = node->fork.next[0], right = node->fork.next[1];
        means[k] = node->left_share * (left < 0 ? leaves[~left] : means[left]) +
                   (1 - node->left_share) * (right < 0 ? leaves[~right] : means[right]);
    }
    return root < 0 ? leaves[~root] : means[root];
}

/* ---- Trees ---- */

static bool add_tree(draft *work, int64_t number)
{
    hb_explainer *explainer = work->explainer;
    const hb_tree *source = &work->plan->forest->trees[number];
    hb_shap_tree tree = {.first_node = explainer->n_nodes};
    const hb_place root = copy_nodes(work, number, &tree);
    explainer->n_nodes += tree.n_nodes;
    if (root >= 0) {
        trace_paths(work, &tree);
        tree.n_tests = number_tests(explainer->nodes + tree.first_node, tree.n_nodes);
        if (!list_payouts(work, &tree) || !find_rule(work, &tree))
            return false;
    }
    double *means = hb_allocate(tree.n_nodes, sizeof *means);
    if (means == NULL)
        return false;
    for (tree.output = source->output; tree.output < source->output + source->width;
         tree.output++) {
        tree.first_leaf = explainer->n_leaves;
        copy_leaves(work, source, tree.output);
        tree.mean = mean_of(explainer, &tree, root, means);
        explainer->trees[explainer->n_trees++] = tree;
    }
    hb_free(means);
    explainer->first_tree[number + 1] = explainer->n_trees;
    return true;
}

static bool allocate(draft *work)
{
    hb_explainer *explainer = work->explainer;
    const hb_forest *forest = work->plan->forest;
    int64_t n_trees = 0, n_nodes = work->plan->n_forks, n_leaves = 0;
    for (int64_t number = 0; number < forest->n_trees; number++) {
        const hb_tree *tree = &forest->trees[number];
        const bool is_linear = tree->first_linear_leaf >= 0;
        n_trees += tree->width;
        n_leaves += (int64_t)tree->n_leaves * (tree->width + is_linear);
        for (int64_t leaf = 0; is_linear && leaf < tree->n_leaves; leaf++)
            n_nodes += forest->linear_leaves[tree->first_linear_leaf + leaf].n_terms;
    }
    const int32_t n_players = work->players.count;
    /* Edges are numbered in 31 bits. */
    explainer->nodes = n_nodes < 1 << 30 ? hb_allocate(n_nodes, sizeof *explainer->nodes) : NULL;
    explainer->trees = hb_allocate(n_trees, sizeof *explainer->trees);
    explainer->leaves = hb_allocate(n_leaves, sizeof *explainer->leaves);
    explainer->first_tree = hb_allocate(forest->n_trees + 1, sizeof *explainer->first_tree);
    work->standings = hb_allocate(n_players, sizeof *work->standings);
    work->in_tree = hb_allocate(n_players, sizeof *work->in_tree);
    work->rules = hb_allocate(n_players + 1, sizeof *work->rules);
    for (int32_t player = 0; work->standings != NULL && player < n_players; player++)
        work->standings[player] = (standing){-1, -1, 1};
    return explainer->nodes != NULL && explainer->trees != NULL && explainer->leaves != NULL &&
           explainer->first_tree != NULL && work->standings != NULL && work->in_tree != NULL &&
           work->rules != NULL &&
           hb_reserve(&explainer->payouts, &work->payouts_capacity, 1, sizeof(hb_payout));
}

static bool build(hb_explainer *explainer, hb_compiled *compiled)
{
    explainer->compiled = compiled;
    draft work = {.explainer = explainer, .plan = &compiled->plan};
    bool is_built = hb_players_find(compiled, &work.players) && allocate(&work);
    for (int64_t number = 0; is_built && number < work.plan->forest->n_trees; number++)
        is_built = add_tree(&work, number);
    explainer->lacks_cover = work.has_split && !work.has_cover;
    hb_players_release(&work.players);
    hb_free(work.standings);
    hb_free(work.in_tree);
    hb_free(work.rules);
    return is_built;
}

/* As with the scorer, threads that arrive together each build one, and the first to finish wins. */
hornbeam_status hb_explainer_find(hb_scorer *scorer, hb_explainer *_Atomic *kept,
                                  const hb_explainer **explainer, hornbeam_error *error)
{
    hb_explainer *found = atomic_load(kept);
    if (found == NULL) {
        hb_compiled *compiled = NULL;
        HB_TRY(hb_scorer_compile(scorer, &compiled, error));
        hb_explainer *mine = hb_allocate(1, sizeof *mine);
        if (mine != NULL && build(mine, compiled) &&
            atomic_compare_exchange_strong(kept, &found, mine))
            found = mine;
        else
            hb_explainer_free(mine);
    }
    *explainer = found;
    return found != NULL ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "explaining a model");
}

void hb_explainer_free(hb_explainer *explainer)
{
    if (explainer == NULL)
        return;
    hb_free(explainer->trees);
    hb_free(explainer->nodes);
    hb_free(explainer->leaves);
    hb_free(explainer->payouts);
    hb_free(explainer->points);
    hb_free(explainer->first_tree);
    hb_free(explainer);
}
