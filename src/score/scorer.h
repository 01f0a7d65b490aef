/* A model's compiled forms, built when first needed. Threads may share a scorer. */
#ifndef HB_SCORE_SCORER_H
#define HB_SCORE_SCORER_H

#include "cpu/score/kernels.h"
#include "model/model.h"

typedef struct hb_scorer hb_scorer;

/* Borrows the model, and does no work in proportion to its size. */
hornbeam_status hb_scorer_create(const hb_model *model, hb_scorer **scorer, hornbeam_error *error);
void hb_scorer_free(hb_scorer *scorer);

/* Where a slot's feature comes from in a table of plain numbers. */
typedef struct hb_slot_source {
    int32_t column;    /* -1 unless it depends on one column, which takes any number */
    int32_t next_slot; /* that depends on the same column, or -1 */
    bool copies;       /* that column's floating-point numbers, unchanged */
    double absent;     /* its value where a sparse table stores nothing */
} hb_slot_source;

/* The start of a plan's copy on a GPU. */
typedef struct hb_plan_copy {
    struct hb_plan_copy *next;
    int device;
    void (*free)(struct hb_plan_copy *copy);
} hb_plan_copy;

/* A plan, and where its slots come from. */
typedef struct hb_compiled {
    hb_plan plan;
    const hb_schema *schema;
    int64_t n_columns;
    hb_slot_source *sources;
    int32_t *first_slots; /* each plus one, so that the pages of unused columns stay untouched */
    /* The number of the kernel for a lone row, in the low byte, and the tuning's revision. */
    _Atomic int64_t lone_row_choice;
    hb_plan_copy *_Atomic copies; /* a list that only grows */
} hb_compiled;

/* The first slot that depends on a column, or -1. */
static inline int32_t hb_first_slot(const hb_compiled *compiled, int64_t column)
{
    return compiled->first_slots[column] - 1;
}

/* Compiles the model, the first time. The result lives as long as the scorer. */
hornbeam_status hb_scorer_compile(hb_scorer *scorer, hb_compiled **compiled, hornbeam_error *error);

#endif
