/* What a fit is made of: which kinds of tree, and how it validates them. */
#ifndef HB_BOOST_RECIPE_H
#define HB_BOOST_RECIPE_H

#include "boost/booster.h"

enum { HB_MAX_MEMBERS = 12 };

typedef struct hb_recipe {
    hb_member members[HB_MAX_MEMBERS];
    int64_t n_members;
    int64_t n_parts;  /* that the rows are divided into */
    int64_t n_folds;  /* how many of those are held out in turn; 0 for no validation */
    int64_t patience; /* rounds without improvement that end a member's trial */
    double stretch;   /* all rows repay this many times the rounds that were best on a part */
    /* A member that needs fewer rounds than this is slowed down to take about as many: small steps
     * generalise better, and here they come cheap. 0 keeps the learning rates. */
    int64_t ample_rounds;
    int64_t most_combinations;
} hb_recipe;

/* The place of the member with this key, or -1. */
static inline int64_t hb_recipe_find(const hb_recipe *recipe, uint64_t key)
{
    int64_t member = recipe->n_members - 1;
    while (member >= 0 && recipe->members[member].key != key)
        member--;
    return member;
}

/* One plain member if the rounds were given; otherwise several, chosen for the data. */
hb_recipe hb_recipe_for(const hb_fit_settings *settings, const hornbeam_dataset *dataset,
                        const hb_objective *objective);

/* A quick model, to show what the columns leave unexplained one at a time. */
hb_recipe hb_pilot_recipe(const hb_fit_settings *settings, const hornbeam_dataset *dataset,
                          const hb_objective *objective);

#endif
