#include "table/schema.h"

#include "base/limits.h"
#include "base/memory.h"

#include <string.h>

static bool pool_append(hb_pool *pool, const void *elements, int64_t count, size_t size)
{
    /* The spare element gives even an empty pool an address. */
    if (!hb_reserve(&pool->elements, &pool->capacity, pool->count + count + 1, size))
        return false;
    if (count > 0)
        memcpy(pool->elements + (size_t)pool->count * size, elements, (size_t)count * size);
    pool->count += count;
    return true;
}

hornbeam_status hb_schema_create(hb_schema **schema, hornbeam_error *error)
{
    *schema = hb_allocate(1, sizeof **schema);
    return *schema != NULL ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "a schema");
}

void hb_column_release(hb_column *column)
{
    hb_levels_free(column->levels);
    hb_vocabulary_free(column->vocabulary);
}

void hb_schema_free(hb_schema *schema)
{
    if (schema == NULL)
        return;
    for (int64_t entry = 0; entry < schema->n_entries; entry++)
        hb_column_release(&schema->entries[entry]);
    hb_free(schema->entries);
    hb_text_set_release(&schema->names);
    hb_free(schema->features);
    hb_free(schema->feature_columns.elements);
    hb_free(schema->numbers.elements);
    hb_free(schema->keys.elements);
    hb_free(schema);
}

static bool may_share_entry(const hb_schema *schema, hb_text name, const hb_column *column)
{
    if (schema->n_entries != 1 || name.bytes != NULL || column->levels != NULL ||
        (column->kind != HORNBEAM_COLUMN_NUMBER && column->kind != HORNBEAM_COLUMN_CODES))
        return false;
    const hb_column *first = schema->entries;
    return first->kind == column->kind && first->flags == column->flags &&
           first->origin == column->origin && first->levels == NULL;
}

/* Columns that shared an entry each get their own. */
static hornbeam_status make_room_for_entry(hb_schema *schema, hb_text name, hornbeam_error *error)
{
    if (!hb_reserve(&schema->entries, &schema->entries_capacity, schema->n_columns + 1,
                    sizeof *schema->entries))
        return HB_OUT_OF_MEMORY(error, "a model's columns");
    while (schema->n_entries < schema->n_columns)
        schema->entries[schema->n_entries++] = schema->entries[0];
    if (name.bytes == NULL)
        return HORNBEAM_OK;
    const int64_t position = hb_text_set_add(&schema->names, name);
    if (position < 0)
        return HB_OUT_OF_MEMORY(error, "a model's column names");
    if (position < schema->n_columns)
        return HB_FAIL(error, HORNBEAM_INVALID_MODEL, "%s is duplicated",
                       hb_column_label(&schema->names, position).text);
    return HORNBEAM_OK;
}

static hornbeam_status store_column(hb_schema *schema, hb_text name, const hb_column *column,
                                    hornbeam_error *error)
{
    if (schema->n_columns == HB_MAX_COLUMNS)
        return HB_FAIL(error, HORNBEAM_INVALID_MODEL, "a model has at most %d columns",
                       HB_MAX_COLUMNS);
    if (schema->n_columns > 0 && (name.bytes != NULL) != (schema->names.texts.count > 0))
        return HB_FAIL(error, HORNBEAM_INVALID_MODEL,
                       "either every column of a model has a name, or none has");
    if (!may_share_entry(schema, name, column)) {
        HB_TRY(make_room_for_entry(schema, name, error));
        schema->entries[schema->n_entries++] = *column;
    }
    schema->n_columns++;
    return HORNBEAM_OK;
}

hornbeam_status hb_schema_add_column(hb_schema *schema, hb_text name, hb_column column,
                                     hornbeam_error *error)
{
    const hornbeam_status status = store_column(schema, name, &column, error);
    if (status != HORNBEAM_OK)
        hb_column_release(&column);
    return status;
}

static bool repeats_keys(const hb_schema *schema, const hb_feature *feature)
{
    if (schema->n_features == 0 || feature->n_keys == 0)
        return false;
    const hb_feature last = hb_schema_feature(schema, schema->n_features - 1);
    return last.n_keys == feature->n_keys &&
           (last.keys == feature->keys ||
            memcmp(last.keys, feature->keys, (size_t)last.n_keys * sizeof *last.keys) == 0);
}

hornbeam_status hb_schema_add_feature(hb_schema *schema, const hb_feature *feature,
                                      hornbeam_error *error)
{
    if (schema->n_features == INT32_MAX || feature->n_columns > INT32_MAX ||
        feature->n_numbers > INT32_MAX || feature->n_keys > INT32_MAX)
        return HB_FAIL(error, HORNBEAM_INVALID_MODEL, "feature %" PRId64 " is too large",
                       schema->n_features);
    const int64_t n_shared = repeats_keys(schema, feature) ? feature->n_keys : 0;
    const hb_stored_feature stored = {
        .kind = feature->kind,
        .n_columns = (int32_t)feature->n_columns,
        .n_numbers = (int32_t)feature->n_numbers,
        .n_keys = (int32_t)feature->n_keys,
        .first_column = schema->feature_columns.count,
        .first_number = schema->numbers.count,
        .first_key = schema->keys.count - n_shared,
    };
    if (!hb_reserve(&schema->features, &schema->features_capacity, schema->n_features + 1,
                    sizeof stored) ||
        !pool_append(&schema->feature_columns, feature->columns, feature->n_columns,
                     sizeof(int32_t)) ||
        !pool_append(&schema->numbers, feature->numbers, feature->n_numbers, sizeof(double)) ||
        !pool_append(&schema->keys, feature->keys, feature->n_keys - n_shared, sizeof(uint64_t)))
        return HB_OUT_OF_MEMORY(error, "a model's features");
    schema->features[schema->n_features++] = stored;
    return HORNBEAM_OK;
}

hornbeam_status hb_schema_add_feature_of(hb_schema *schema, hb_feature_kind kind, int32_t column,
                                         const double *numbers, int64_t n_numbers,
                                         hornbeam_error *error)
{
    const hb_feature feature = {.kind = kind,
                                .columns = &column,
                                .n_columns = 1,
                                .numbers = numbers,
                                .n_numbers = n_numbers};
    return hb_schema_add_feature(schema, &feature, error);
}

bool hb_schema_shares_keys(const hb_schema *schema, int64_t feature)
{
    const hb_stored_feature *stored = &schema->features[feature];
    return feature > 0 && stored->n_keys > 0 && stored[-1].n_keys > 0 &&
           stored[-1].first_key == stored->first_key;
}

static hornbeam_status copy_into(const hb_schema *source, hb_schema *copy, hornbeam_error *error)
{
    for (int64_t position = 0; position < source->n_entries; position++) {
        const hb_text name = source->names.texts.count > 0
                                 ? hb_texts_get(&source->names.texts, position)
                                 : (hb_text){0};
        hb_column column = source->entries[position];
        if (column.levels != NULL) {
            column.levels = hb_levels_copy(column.levels);
            if (column.levels == NULL)
                return HB_OUT_OF_MEMORY(error, "a category's levels");
        }
        if (column.vocabulary != NULL) {
            column.vocabulary = hb_vocabulary_copy(column.vocabulary);
            if (column.vocabulary == NULL)
                return HB_OUT_OF_MEMORY(error, "a text's vocabulary");
        }
        HB_TRY(hb_schema_add_column(copy, name, column, error));
    }
    copy->n_columns = source->n_columns;
    for (int64_t position = 0; position < source->n_features; position++) {
        const hb_feature feature = hb_schema_feature(source, position);
        HB_TRY(hb_schema_add_feature(copy, &feature, error));
    }
    return HORNBEAM_OK;
}

hornbeam_status hb_schema_copy(const hb_schema *source, hb_schema **copy, hornbeam_error *error)
{
    HB_TRY(hb_schema_create(copy, error));
    const hornbeam_status status = copy_into(source, *copy, error);
    if (status != HORNBEAM_OK) {
        hb_schema_free(*copy);
        *copy = NULL;
    }
    return status;
}

hornbeam_status hb_schema_find_column(const hb_schema *schema, hb_text name, int64_t *column,
                                      hornbeam_error *error)
{
    *column = hb_text_set_find(&schema->names, name);
    if (*column >= 0 || memchr(name.bytes, ' ', (size_t)name.size) == NULL)
        return HORNBEAM_OK;
    char *respelt = hb_duplicate(name.bytes, name.size, 1);
    if (respelt == NULL)
        return HB_OUT_OF_MEMORY(error, "a column's name");
    for (int64_t index = 0; index < name.size; index++)
        if (respelt[index] == ' ')
            respelt[index] = '_';
    const int64_t found = hb_text_set_find(&schema->names, (hb_text){respelt, name.size});
    hb_free(respelt);
    if (found >= 0 &&
        (hb_schema_column(schema, found)->flags & HORNBEAM_FLAG_SPACES_AS_UNDERSCORES))
        *column = found;
    return HORNBEAM_OK;
}

int64_t hb_schema_n_levels(const hb_schema *schema, int64_t feature)
{
    const hb_feature described = hb_schema_feature(schema, feature);
    const hb_column *column = hb_schema_column(schema, described.columns[0]);
    const bool is_code = described.kind == HB_FEATURE_VALUE && column->levels != NULL &&
                         !(column->flags & HORNBEAM_FLAG_MATRIX_HOLDS_CODES);
    return is_code ? hb_levels_count(column->levels) : 0;
}
