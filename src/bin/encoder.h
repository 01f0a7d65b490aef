/* What an encoder of label-dependent features is given, and what it gives back.
 *
 * To add one, define an hb_encoder in a file of its own and add it to the table in stores.c.
 *   1. When a dataset is built, `open` is offered every column that is not a plain number. The
 *      dataset does not borrow its table, so `keep` stores what is needed of each piece of it.
 *   2. For each fit, `derive` is called with each store. It learns from `targets` on the fitted
 *      rows, and calls hb_emit_feature for each feature. A fitted row's value comes from the rows
 *      that hb_fold_teaches allows. Any other row's is what the feature gives when it is scored. */
#ifndef HB_BIN_ENCODER_H
#define HB_BIN_ENCODER_H

#include "base/arithmetic.h"
#include "base/stream.h"
#include "bin/derive.h"
#include "bin/folds.h"

enum { HB_MAX_TARGETS = 12 };

/* The labels as a few numbers for each row, less their baseline, centred on the fitted rows'
 * weighted mean and scaled into [-1, 1]. They are 0 on other rows. Numbers and two classes give
 * one target. More classes give one each, or past HB_MAX_TARGETS that many random halvings. */
typedef struct hb_targets {
    int width;
    float *values; /* [target][row] */
    /* Over all processes: the fitted rows, and each target's weighted sum of squares. */
    int64_t n_fitted;
    double squares[HB_MAX_TARGETS];
} hb_targets;

/* The fitted rows in steps: by fold, or with times by distinct time. */
typedef struct hb_schedule {
    int32_t *rows;
    int64_t n_rows;
    int32_t *starts; /* of each step among those rows, and then their number */
    int64_t n_steps;
} hb_schedule;

/* A feature that is waiting for its place in the derived dataset. */
typedef struct hb_emitted {
    hb_cuts cuts;
    uint8_t *bins; /* for each row */
} hb_emitted;

/* One call of `derive`: what it is given, and then what it has made. */
typedef struct hb_encoding {
    const hornbeam_dataset *base; /* whose `rows` have the weights, groups and times */
    const hb_derivation *derivation;
    hb_binning_job job; /* with one thread, unless the encoder `uses_threads` */
    hb_targets targets;
    const uint8_t *folds; /* see hb_folds */
    int n_folds;
    hb_schedule schedule;

    hb_schema *features; /* without columns */
    hb_emitted *emitted;
    int64_t n_emitted;
    int64_t emitted_capacity;
    bool replaces_levels; /* set by `derive` to stop set splits on its column */
} hb_encoding;

typedef struct hb_encoder {
    /* Makes room for all the source's rows, or leaves `*store` NULL for a column that it has no use
     * for. A store is freed even after a failure. */
    hornbeam_status (*open)(const hb_bin_source *source, int32_t column, void **store,
                            hornbeam_error *error);
    /* Pieces come in order. Rows are those of hb_bin_source_rows. */
    hornbeam_status (*keep)(const hb_bin_source *piece, int32_t column, const hb_binning_job *job,
                            void *store, hornbeam_error *error);
    void (*free)(void *store);
    hornbeam_status (*derive)(hb_encoding *encoding, int32_t column, const void *store,
                              hornbeam_error *error);
    bool uses_threads; /* otherwise several columns are handled at once, a thread each */
    /* For a dataset's file. `read` is as `open`, and breaks the cursor on bytes that do not suit.
     */
    void (*write)(const hornbeam_dataset *dataset, const void *store, hb_writer *writer);
    hornbeam_status (*read)(hb_cursor *cursor, const hornbeam_dataset *dataset, int32_t column,
                            void **store, hornbeam_error *error);
    hornbeam_column_kind kind; /* of the columns that it keeps */
} hb_encoder;

extern const hb_encoder hb_category_encoder, hb_text_encoder, hb_embedding_encoder;

/* Whether the rows of fold `teacher` may inform the values of those in fold `pupil`, which is
 * HB_NO_FOLD for new rows. With times only earlier folds may, so the first has no teacher. */
static inline bool hb_fold_teaches(const hb_encoding *encoding, int teacher, int pupil)
{
    return teacher != HB_NO_FOLD &&
           (encoding->base->rows.times != NULL ? teacher < pupil : teacher != pupil);
}

/* Appends a copy of a numeric feature, and bins `values`, which has one for each row of the
 * dataset. A feature that is constant on the fitted rows is dropped. */
hornbeam_status hb_emit_feature(hb_encoding *encoding, const hb_feature *feature,
                                const double *values, hornbeam_error *error);

void hb_encoding_release(hb_encoding *encoding);

/* The caller frees `targets->values`, even after a failure. */
hornbeam_status hb_targets_make(const hb_row_set *rows, const hb_derivation *derivation,
                                hb_targets *targets, hornbeam_error *error);

#endif
