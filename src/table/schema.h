/* What a model knows of its input: the caller's columns, and the features derived from them.
 * Trees see only features, each a double with NaN for missing. */
#ifndef HB_TABLE_SCHEMA_H
#define HB_TABLE_SCHEMA_H

#include "table/levels.h"
#include "table/table.h"
#include "table/vocabulary.h"

enum { HB_ALL_COLUMN_FLAGS = 15 };

typedef struct hb_column {
    hornbeam_column_kind kind;
    uint32_t flags;    /* of hornbeam_column_flag */
    double origin;     /* subtracted from numbers and times before they are rounded to doubles */
    hb_levels *levels; /* owned; NULL unless the column is a category */
    hb_vocabulary *vocabulary; /* owned; NULL unless it is text */
    int64_t width;             /* 0 unless it is an embedding */
} hb_column;

void hb_column_release(hb_column *column);

/* These numbers are saved in files. Each kind's parameters are described beside its code. */
typedef enum hb_feature_kind {
    HB_FEATURE_VALUE = 0,
    HB_FEATURE_ADJUSTED = 1,
    HB_FEATURE_CODE = 2,
    HB_FEATURE_LOOKUP = 3,
    HB_FEATURE_COUNTER = 4,
    HB_FEATURE_COMBINATION = 5,
    HB_FEATURE_CALENDAR = 6,
    HB_FEATURE_TERM = 7,
    HB_FEATURE_TEXT_SCORE = 8,
    HB_FEATURE_PROJECTION = 9,
    HB_N_FEATURE_KINDS
} hb_feature_kind;

/* Every kind keeps its parameters in the same three arrays, so storing, copying and saving a
 * feature do not depend on its kind. */
typedef struct hb_feature {
    hb_feature_kind kind;
    const int32_t *columns;
    const double *numbers;
    const uint64_t *keys;
    int64_t n_columns;
    int64_t n_numbers;
    int64_t n_keys;
} hb_feature;

/* Growing storage for one of those arrays, shared by all features. */
typedef struct hb_pool {
    char *elements;
    int64_t count;
    int64_t capacity;
} hb_pool;

typedef struct hb_stored_feature {
    hb_feature_kind kind;
    int32_t n_columns;
    int32_t n_numbers;
    int32_t n_keys;
    int64_t first_column;
    int64_t first_number;
    int64_t first_key;
} hb_stored_feature;

typedef struct hb_schema {
    int64_t n_columns;
    /* See hb_schema_column. Columns without a name that are all alike share one entry, so a model
     * that merely states a huge width takes no memory for it. */
    hb_column *entries;
    int64_t n_entries;
    int64_t entries_capacity;
    hb_text_set names; /* one for each column, or none */
    hb_stored_feature *features;
    int64_t n_features;
    int64_t features_capacity;
    hb_pool feature_columns, numbers, keys;
} hb_schema;

/* An empty schema. The two calls that fill it store what they are given: hb_schema_check, in
 * encode/feature.h, says whether that makes sense. */
hornbeam_status hb_schema_create(hb_schema **schema, hornbeam_error *error);
/* Takes over what the column owns, even on failure. A name whose bytes are NULL is no name. */
hornbeam_status hb_schema_add_column(hb_schema *schema, hb_text name, hb_column column,
                                     hornbeam_error *error);
/* A feature whose keys equal those of the one before it shares them. */
hornbeam_status hb_schema_add_feature(hb_schema *schema, const hb_feature *feature,
                                      hornbeam_error *error);

/* The same for a feature of one column, without keys. */
hornbeam_status hb_schema_add_feature_of(hb_schema *schema, hb_feature_kind kind, int32_t column,
                                         const double *numbers, int64_t n_numbers,
                                         hornbeam_error *error);

/* Only a category, or text, is sure to have an entry of its own that may be changed. */
static inline hb_column *hb_schema_column(const hb_schema *schema, int64_t column)
{
    return &schema->entries[column < schema->n_entries ? column : 0];
}

static inline hb_feature hb_schema_feature(const hb_schema *schema, int64_t feature)
{
    const hb_stored_feature *stored = &schema->features[feature];
    return (hb_feature){
        .kind = stored->kind,
        .columns = (const int32_t *)schema->feature_columns.elements + stored->first_column,
        .numbers = (const double *)schema->numbers.elements + stored->first_number,
        .keys = (const uint64_t *)schema->keys.elements + stored->first_key,
        .n_columns = stored->n_columns,
        .n_numbers = stored->n_numbers,
        .n_keys = stored->n_keys,
    };
}

/* True if the feature has keys, and they are the previous feature's. */
bool hb_schema_shares_keys(const hb_schema *schema, int64_t feature);

/* The column that takes input of this name, or -1. */
hornbeam_status hb_schema_find_column(const hb_schema *schema, hb_text name, int64_t *column,
                                      hornbeam_error *error);

hornbeam_status hb_schema_copy(const hb_schema *source, hb_schema **copy, hornbeam_error *error);
void hb_schema_free(hb_schema *schema);

/* Positive if the feature is a level's code, counted from 0 with unseen levels missing; 0 if it is
 * a number. */
int64_t hb_schema_n_levels(const hb_schema *schema, int64_t feature);

#endif
