#include "encode/extend.h"

#include "base/memory.h"
#include "encode/learn.h"
#include "encode/look_up.h"
#include "encode/reader.h"
#include "encode/recurring.h"

#include <string.h>

/* `places` gets the table's position of each of the schema's columns. */
static hornbeam_status find_columns(const hb_schema *schema, const hornbeam_table *table,
                                    int64_t *places, hornbeam_error *error)
{
    for (int64_t given = 0; given < table->n_columns; given++) {
        int64_t column = -1;
        HB_TRY(hb_schema_find_column(schema, hb_texts_get(&table->names.texts, given), &column,
                                     error));
        if (column < 0)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                           "the model has no %s, and cannot gain one: leave it out",
                           hb_column_label(&table->names, given).text);
        places[column] = given;
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_align_table(const hb_schema *schema, const hornbeam_table *table,
                               hb_aligned_table *aligned, hornbeam_error *error)
{
    *aligned = (hb_aligned_table){*table, false};
    /* A reader refuses missing and repeated columns, and those of another kind. */
    hb_reader *reader = NULL;
    HB_TRY(hb_reader_open(schema, table, &reader, error));
    hb_reader_close(reader);
    if (table->names.texts.count == 0 || schema->names.texts.count == 0)
        return HORNBEAM_OK;
    *aligned = (hb_aligned_table){{.n_rows = table->n_rows}, true};
    memcpy(aligned->table.fields, table->fields, sizeof table->fields);
    int64_t *places = hb_allocate(schema->n_columns, sizeof *places);
    hornbeam_status status = places == NULL ? HB_OUT_OF_MEMORY(error, "a table's columns")
                                            : find_columns(schema, table, places, error);
    for (int64_t column = 0; status == HORNBEAM_OK && column < schema->n_columns; column++)
        status = hb_table_append(&aligned->table, hb_texts_string(&schema->names.texts, column),
                                 hb_table_view(table, places[column]), 1, 0, error);
    hb_free(places);
    return status;
}

void hb_aligned_table_release(hb_aligned_table *aligned)
{
    if (aligned->is_rearranged)
        hb_table_release(&aligned->table);
}

/* ---- More levels ---- */

/* A new level must still count as unseen in the old features. A key that holds the unseen level
 * would be needed again for each, so such a column is left as it is. It is one of passing ids. */
static void freeze_keyed_columns(const hb_schema *schema, const hb_feature *feature,
                                 bool *is_frozen)
{
    for (int64_t index = 0; feature->kind == HB_FEATURE_COUNTER && index < feature->n_columns;
         index++)
        is_frozen[feature->columns[index]] = true;
    for (int64_t index = 0; feature->kind == HB_FEATURE_COMBINATION && index < feature->n_keys;
         index++) {
        uint64_t key = feature->keys[index];
        for (int64_t part = feature->n_columns - 1; part >= 0; part--) {
            const uint64_t radix = (uint64_t)hb_category_radix(schema, feature->columns[part]);
            is_frozen[feature->columns[part]] |= key % radix == HB_CATEGORY_UNSEEN;
            key /= radix;
        }
    }
}

static hornbeam_status extend_columns(const hb_schema *old, hb_pieces *pieces, hb_reducer reducer,
                                      hb_schema *schema, hornbeam_error *error)
{
    bool *is_frozen = hb_allocate(old->n_columns, sizeof *is_frozen);
    if (is_frozen == NULL)
        return HB_OUT_OF_MEMORY(error, "a category's levels");
    for (int64_t index = 0; index < old->n_features; index++) {
        const hb_feature feature = hb_schema_feature(old, index);
        freeze_keyed_columns(old, &feature, is_frozen);
    }
    const hornbeam_status status =
        hb_add_recurring_levels(pieces, reducer, is_frozen, schema, error);
    hb_free(is_frozen);
    return status;
}

static hornbeam_status read_digit(const hb_source *source, int64_t column, hb_rows rows,
                                  double *value, hornbeam_error *error)
{
    (void)error;
    const int64_t digit = rows.first;
    if (digit == HB_CATEGORY_UNSEEN || digit >= hb_category_radix(source->schema, (int32_t)column))
        *value = hb_unseen();
    else
        *value = digit == HB_CATEGORY_MISSING ? NAN : (double)(digit - HB_CATEGORY_VALUES);
    return HORNBEAM_OK;
}

/* Any feature of one category can be written as a number for each level. */
static hornbeam_status add_as_lookup(const hb_schema *old, int64_t feature, int32_t column,
                                     hb_schema *schema, hornbeam_error *error)
{
    const int64_t radix = hb_category_radix(schema, column);
    double *numbers = hb_allocate(radix, sizeof *numbers);
    if (numbers == NULL)
        return HB_OUT_OF_MEMORY(error, "a category's levels");
    const hb_source digits = {read_digit, old, NULL, NULL};
    hornbeam_status status = HORNBEAM_OK;
    for (int64_t digit = 0; status == HORNBEAM_OK && digit < radix; digit++)
        status =
            hb_feature_derive(&digits, feature, (hb_rows){digit, 1, NULL}, &numbers[digit], error);
    if (status == HORNBEAM_OK)
        status = hb_schema_add_feature_of(schema, HB_FEATURE_LOOKUP, column, numbers, radix, error);
    hb_free(numbers);
    return status;
}

/* The keys keep their digits, and so their order. If they no longer fit, the schema's check says
 * so. */
static hornbeam_status add_rekeyed(const hb_schema *old, hb_feature feature, hb_schema *schema,
                                   hornbeam_error *error)
{
    uint64_t *keys = hb_allocate(feature.n_keys, sizeof *keys);
    if (keys == NULL)
        return HB_OUT_OF_MEMORY(error, "a combination's keys");
    for (int64_t index = 0; index < feature.n_keys; index++) {
        uint64_t rest = feature.keys[index], unit = 1;
        for (int64_t part = feature.n_columns - 1; part >= 0; part--) {
            const uint64_t radix = (uint64_t)hb_category_radix(old, feature.columns[part]);
            keys[index] += rest % radix * unit;
            rest /= radix;
            unit *= (uint64_t)hb_category_radix(schema, feature.columns[part]);
        }
    }
    feature.keys = keys;
    const hornbeam_status status = hb_schema_add_feature(schema, &feature, error);
    hb_free(keys);
    return status;
}

hornbeam_status hb_schema_extend(const hb_schema *old, hb_pieces *pieces, hb_reducer reducer,
                                 hb_schema **schema, hornbeam_error *error)
{
    hb_schema only_columns = *old;
    only_columns.n_features = 0;
    HB_TRY(hb_schema_copy(&only_columns, schema, error));
    HB_TRY(extend_columns(old, pieces, reducer, *schema, error));
    for (int64_t index = 0; index < old->n_features; index++) {
        const hb_feature feature = hb_schema_feature(old, index);
        const int32_t column = feature.columns[0];
        if (feature.kind == HB_FEATURE_COMBINATION)
            HB_TRY(add_rekeyed(old, feature, *schema, error));
        else if (hb_schema_column(old, column)->levels != NULL &&
                 hb_category_radix(*schema, column) > hb_category_radix(old, column))
            HB_TRY(add_as_lookup(old, index, column, *schema, error));
        else
            HB_TRY(hb_schema_add_feature(*schema, &feature, error));
    }
    return hb_schema_check(*schema, error);
}

/* ---- The features to train on ---- */

static hornbeam_status check_declared(const hb_schema *old, const char *parameter,
                                      hb_positions positions, hornbeam_column_kind wanted,
                                      hornbeam_error *error)
{
    for (int64_t index = 0; index < positions.count; index++) {
        const int64_t column = positions.list[index];
        hornbeam_column_kind kind =
            column < old->n_columns ? hb_schema_column(old, column)->kind : HORNBEAM_COLUMN_NONE;
        if (kind == HORNBEAM_COLUMN_CODES || kind == HORNBEAM_COLUMN_HASHED)
            kind = HORNBEAM_COLUMN_CATEGORY;
        if (kind != wanted)
            return HB_FAIL(error, HORNBEAM_INVALID_ARGUMENT,
                           "%s lists %s, which the model reads in another way", parameter,
                           hb_column_label(&old->names, column).text);
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_schema_inherit(const hb_schema *old, hb_pieces *pieces,
                                  const hb_schema_request *request, hb_schema **schema,
                                  hornbeam_error *error)
{
    HB_TRY(check_declared(old, "categorical_features", request->categorical,
                          HORNBEAM_COLUMN_CATEGORY, error));
    HB_TRY(check_declared(old, "text_features", request->text, HORNBEAM_COLUMN_TEXT, error));
    HB_TRY(check_declared(old, "embedding_features", request->embedding, HORNBEAM_COLUMN_EMBEDDING,
                          error));
    hb_schema only_columns = *old;
    only_columns.n_features = 0;
    HB_TRY(hb_schema_copy(&only_columns, schema, error));
    for (int32_t column = 0; column < old->n_columns; column++)
        HB_TRY(hb_schema_add_feature_of(*schema, HB_FEATURE_VALUE, column, NULL, 0, error));
    /* Features that have learnt from labels are derived afresh, so that no row sees its own. */
    for (int64_t index = 0; index < old->n_features; index++) {
        const hb_feature feature = hb_schema_feature(old, index);
        if (feature.kind == HB_FEATURE_CALENDAR || feature.kind == HB_FEATURE_TERM)
            HB_TRY(hb_schema_add_feature(*schema, &feature, error));
    }
    HB_TRY(hb_pieces_count(pieces, error));
    HB_TRY(hb_pieces_share_columns(pieces, request->reducer, error));
    return hb_add_derived_features(pieces, request, NULL, *schema, error);
}
