/* Kinds of tree that err differently average to a better model than the best of them. The kinds
 * here range from nearly additive to deep, and the trial weighs them for the table at hand. */
#include "boost/recipe.h"

#include "boost/loss_settings.h"

typedef struct kind {
    hb_grow_policy policy;
    int32_t size; /* leaves if leafwise, otherwise depth */
    bool cuts_at_random;
    double learning_rate;
    double subsample;
    double colsample;
    double l2;
} kind;

static const kind ADDITIVE = {HB_SYMMETRIC, 2, false, 0.2, 1, 0.5, 3};
static const kind SHALLOW = {HB_SYMMETRIC, 4, false, 0.1, 1, 0.5, 3};
static const kind SYMMETRIC = {HB_SYMMETRIC, 7, false, 0.08, 0.8, 0.3, 4};
static const kind GREEDY = {HB_LEAFWISE, 31, false, 0.05, 0.8, 0.4, 2};
static const kind CAUTIOUS = {HB_LEAFWISE, 64, false, 0.05, 0.6, 0.3, 20};
static const kind SMOOTH = {HB_DEPTHWISE, 6, true, 0.08, 1, 1, 2};
static const kind SMOOTH_DEEP = {HB_LEAFWISE, 64, true, 0.06, 1, 0.5, 3};
static const kind SMOOTH_SHALLOW = {HB_LEAFWISE, 12, true, 0.1, 0.8, 1, 1};
static const kind QUICK = {HB_SYMMETRIC, 6, false, 0.2, 1, 0.5, 3};
static const kind LARGE = {HB_LEAFWISE, 127, false, 0.06, 1, 0.5, 10};
static const kind PILOT = {HB_DEPTHWISE, 4, false, 0.2, 1, 0.5, 5};

typedef struct menu {
    int effort;
    int64_t below_rows;
    int64_t n_parts;
    int64_t n_folds;
    int64_t patience;
    int64_t ample_rounds;
    int64_t most_rounds;
    double pace; /* multiplies the learning rates */
    int64_t most_combinations;
    const kind *kinds[HB_MAX_MEMBERS + 1];
} menu;

/* Few rows need several folds to be judged by. Many rows need less variety, and cannot afford it.
 */
static const menu menus[] = {
    {HB_FAST, 13000, 5, 1, 10, 0, 200, 0.7, 0, {&QUICK}},
    {HB_FAST, INT64_MAX, 8, 1, 10, 0, 200, 1, 0, {&QUICK}},
    {HB_BALANCED, 600, 5, 5, 30, 200, 1200, 1.3, 4, {&ADDITIVE, &SHALLOW, &GREEDY, &SMOOTH}},
    {HB_BALANCED, 13000, 5, 2, 30, 350, 1200, 1.3, 12, {&ADDITIVE, &SHALLOW, &GREEDY, &SMOOTH}},
    {HB_BALANCED,
     200000,
     5,
     1,
     30,
     250,
     1000,
     1.6,
     16,
     {&ADDITIVE, &SHALLOW, &SYMMETRIC, &GREEDY, &SMOOTH}},
    {HB_BALANCED, 1000000, 8, 1, 30, 150, 1500, 1.6, 16, {&SYMMETRIC, &LARGE}},
    {HB_BALANCED, INT64_MAX, 10, 1, 20, 100, 1500, 1.7, 8, {&LARGE}},
    {HB_BEST,
     13000,
     5,
     5,
     40,
     600,
     2000,
     1,
     16,
     {&ADDITIVE, &SHALLOW, &SYMMETRIC, &GREEDY, &SMOOTH, &SMOOTH_DEEP, &SMOOTH_SHALLOW}},
    {HB_BEST,
     200000,
     5,
     2,
     50,
     600,
     2000,
     1,
     24,
     {&ADDITIVE, &SHALLOW, &SYMMETRIC, &GREEDY, &CAUTIOUS, &SMOOTH, &SMOOTH_DEEP}},
    {HB_BEST, INT64_MAX, 8, 1, 60, 500, 3000, 1, 24, {&SYMMETRIC, &LARGE, &SMOOTH_DEEP}},
};

static const double MOST_EXTRA_ROUNDS = 10; /* as a factor */

static hb_tree_settings shape_of(const kind *wanted, const hb_fit_settings *settings)
{
    const bool *is_given = settings->is_given;
    hb_tree_settings tree = settings->tree;
    if (!is_given[HB_GROW_POLICY] && !is_given[HB_MAX_DEPTH] && !is_given[HB_MAX_LEAVES]) {
        tree.policy =
            tree.cuts_at_random && wanted->policy == HB_SYMMETRIC ? HB_DEPTHWISE : wanted->policy;
        tree.max_leaves = wanted->policy == HB_LEAFWISE ? wanted->size : HB_NO_LIMIT;
        tree.max_depth = wanted->policy == HB_LEAFWISE ? HB_NO_LIMIT : wanted->size;
    }
    if (!is_given[HB_SPLIT_SELECTION])
        tree.cuts_at_random = wanted->cuts_at_random && tree.policy != HB_SYMMETRIC;
    return tree;
}

/* Whatever the caller gave overrides the kind. */
static hb_member member_of(const kind *wanted, const menu *chosen, const hb_fit_settings *settings,
                           const hb_objective *objective)
{
    const bool *is_given = settings->is_given;
    /* With several classes each tree moves only one score, and most rows have tiny Hessians. */
    const bool has_classes = objective->link == HB_LINK_SOFTMAX;
    const double hessian_scale = has_classes ? 0.25 : 1;
    hb_member member = {shape_of(wanted, settings), .learning_rate = settings->learning_rate};
    const double own_rate = fmin(0.4, wanted->learning_rate * chosen->pace * (has_classes ? 2 : 1));
    if (!is_given[HB_LEARNING_RATE])
        member.learning_rate = own_rate;
    /* Smaller steps than the kind's own need more rounds to get as far. */
    const double slowing = fmin(MOST_EXTRA_ROUNDS, fmax(1, own_rate / member.learning_rate));
    member.n_rounds = (int64_t)((double)chosen->most_rounds * slowing);
    if (!is_given[HB_SUBSAMPLE] && member.tree.sampling == HB_UNIFORM)
        member.tree.subsample = wanted->subsample;
    if (!is_given[HB_COLSAMPLE])
        member.tree.colsample = wanted->colsample;
    if (!is_given[HB_L2_REGULARIZATION])
        member.tree.l2 = hb_suit_l2_to_loss(wanted->l2 * hessian_scale, settings, objective);
    if (!is_given[HB_MIN_CHILD_WEIGHT] && !hb_is_robust(objective->loss))
        member.tree.min_child_weight = member.tree.policy == HB_SYMMETRIC ? 0 : 0.1 * hessian_scale;
    return member;
}

static hb_recipe cook(const menu *chosen, const hb_fit_settings *settings,
                      const hb_objective *objective)
{
    hb_recipe recipe = {
        .n_parts = chosen->n_parts,
        .n_folds = chosen->n_folds,
        .patience = settings->patience > 0 ? settings->patience : chosen->patience,
        .stretch = 1 + 1.0 / (double)chosen->n_parts,
        .ample_rounds = settings->is_given[HB_LEARNING_RATE] ? 0 : chosen->ample_rounds,
        .most_combinations = objective->n_outputs == 1 ? chosen->most_combinations : 0,
    };
    while (chosen->kinds[recipe.n_members] != NULL)
        recipe.n_members++;
    for (int64_t index = 0; index < recipe.n_members; index++) {
        hb_member *member = &recipe.members[index];
        *member = member_of(chosen->kinds[index], chosen, settings, objective);
        member->key = hb_random_key(settings->seed, (uint64_t)index);
        member->weight = 1 / (double)recipe.n_members;
    }
    return recipe;
}

hb_recipe hb_recipe_for(const hb_fit_settings *settings, const hornbeam_dataset *dataset,
                        const hb_objective *objective)
{
    hb_member plain = {settings->tree,
                       settings->learning_rate,
                       hb_random_key(settings->seed, 0),
                       settings->n_rounds,
                       1,
                       settings->boosting};
    plain.tree.l2 = hb_suit_l2_to_loss(plain.tree.l2, settings, objective);
    if (!settings->is_automatic)
        return (hb_recipe){.members = {plain}, .n_members = 1};
    const menu *chosen = menus;
    while (chosen->effort != settings->effort || dataset->rows.n_global_rows >= chosen->below_rows)
        chosen++;
    hb_recipe recipe = cook(chosen, settings, objective);
    for (int64_t index = 0; index < recipe.n_members; index++)
        recipe.members[index].boosting = settings->boosting;
    /* A forest is an average already. Its trial only finds when more trees stop helping. */
    if (settings->boosting.kind == HB_RANDOM_FOREST) {
        recipe.members[0] = plain;
        recipe.members[0].n_rounds = chosen->most_rounds / 4;
        recipe.n_members = 1;
        recipe.ample_rounds = 0;
    }
    /* Every fold's boosters hold their own histograms and scores at once. */
    if (dataset->binning.n_cells + dataset->rows.n_global_rows * objective->n_outputs > 500000)
        recipe.n_folds = 1;
    return recipe;
}

hb_recipe hb_pilot_recipe(const hb_fit_settings *settings, const hornbeam_dataset *dataset,
                          const hb_objective *objective)
{
    const int64_t n_folds = dataset->rows.n_global_rows < 200000 ? 2 : 1;
    return cook(&(menu){0, 0, 2, n_folds, 5, 0, 60, 1, 0, {&PILOT}}, settings, objective);
}
