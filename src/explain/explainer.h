/* A model compiled for SHAP values, when they are first asked for. Threads may share it. */
#ifndef HB_EXPLAIN_EXPLAINER_H
#define HB_EXPLAIN_EXPLAINER_H

#include "cpu/explain/plan.h"
#include "score/scorer.h"

/* The most distinct tests that a tree may have, for its outcomes to be enumerated. */
enum { HB_FEW_TESTS = 12 };

/* The doubles that a row may need beyond its results. They grow as the square of the features that
 * a tree reads, so without a limit a small model could ask for any amount. */
enum { HB_MAX_SHAP_SCRATCH = 1 << 25 };

typedef struct hb_explainer {
    hb_compiled *compiled;
    hb_shap_tree *trees;
    hb_shap_node *nodes;
    double *leaves;
    hb_payout *payouts; /* each tree's in the order of their columns */
    hb_point *points;
    int64_t n_trees, n_nodes, n_leaves, n_payouts, n_points;
    int64_t *first_tree; /* of each of the forest's trees, and one past the last */
    bool lacks_cover;    /* there are splits, and none has any */
} hb_explainer;

/* Gives the explainer that `kept` holds, after building it if there is none. */
hornbeam_status hb_explainer_find(hb_scorer *scorer, hb_explainer *_Atomic *kept,
                                  const hb_explainer **explainer, hornbeam_error *error);
void hb_explainer_free(hb_explainer *explainer);

#endif
