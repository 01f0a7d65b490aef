#include "boost/merge.h"

#include "boost/dropout.h"
#include "boost/recipe.h"
#include "model/graft.h"

/* Appends the booster's trees from `*next` on that belong to the round. */
static hornbeam_status append_round(const hb_booster *booster, int64_t round, int64_t n_rounds,
                                    int64_t *next, hb_forest *forest, hornbeam_error *error)
{
    const hb_forest *source = &booster->forest;
    const hb_graft how = {.factor =
                              booster->member.weight * hb_round_weight(booster, round, n_rounds)};
    for (; *next < source->n_trees && source->trees[*next].round == round; ++*next)
        HB_TRY(hb_graft_tree(forest, source, &source->trees[*next], how, error));
    return HORNBEAM_OK;
}

hornbeam_status hb_merge_boosters(const hb_booster *boosters, int64_t n_boosters, int64_t n_rounds,
                                  const hb_objective *objective, int64_t n_features,
                                  hb_forest *forest, hornbeam_error *error)
{
    const int64_t n_outputs = objective->n_outputs;
    HB_TRY(hb_forest_init(forest, n_features, n_outputs, error));
    forest->link = objective->link;
    memcpy(forest->base_scores, objective->base_scores, (size_t)n_outputs * sizeof(double));
    /* A random forest is the only member of its fit. */
    forest->averages_rounds = n_boosters > 0 && boosters->member.boosting.kind == HB_RANDOM_FOREST;
    int64_t next_trees[HB_MAX_MEMBERS] = {0};
    for (int64_t round = 0; round < n_rounds; round++)
        for (int64_t index = 0; index < n_boosters; index++)
            HB_TRY(
                append_round(&boosters[index], round, n_rounds, &next_trees[index], forest, error));
    return HORNBEAM_OK;
}
