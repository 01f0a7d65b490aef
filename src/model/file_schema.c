/* The sections that hold the schema: its columns and its features. */
#include "model/file.h"

#include "base/arithmetic.h"

/* The fewest bytes that a column and a feature take. */
enum { LEAST_COLUMN = 3, LEAST_FEATURE = 5 };

/* A long table of whole numbers is packed, which adds PACKED to its kind: each number, and each
 * step from one key to the next, is then a count. */
enum { PACKED = 64, LEAST_PACKED_NUMBERS = 32 };

static void write_levels(const hb_levels *levels, hb_writer *writer)
{
    hb_put_count(writer, levels->kind);
    hb_put_count(writer, hb_levels_count(levels));
    for (int64_t code = 0; code < hb_levels_count(levels); code++)
        hb_put_text(writer, hb_texts_get(&levels->keys.texts, code));
}

static void write_vocabulary(const hb_vocabulary *vocabulary, hb_writer *writer)
{
    hb_put_count(writer, vocabulary->count);
    for (int32_t term = 0; term < vocabulary->count; term++) {
        hb_put_count(writer, vocabulary->keys[term]);
        hb_put_count(writer, vocabulary->rarities[term]);
    }
}

void hb_write_columns(const void *content, hb_writer *writer)
{
    const hb_model *model = content;
    const hb_schema *schema = model->schema;
    const bool named = schema->names.texts.count > 0;
    hb_put_count(writer, named);
    hb_put_count(writer, schema->n_columns);
    for (int64_t position = 0; position < schema->n_columns; position++) {
        const hb_column *column = hb_schema_column(schema, position);
        if (named)
            hb_put_text(writer, hb_texts_get(&schema->names.texts, position));
        hb_put_count(writer, column->kind);
        hb_put_count(writer, column->flags);
        hb_put_count(writer, column->origin != 0);
        if (column->origin != 0)
            hb_put_double(writer, column->origin);
        if (column->levels != NULL)
            write_levels(column->levels, writer);
        if (column->vocabulary != NULL)
            write_vocabulary(column->vocabulary, writer);
        if (column->kind == HORNBEAM_COLUMN_EMBEDDING)
            hb_put_count(writer, column->width);
    }
}

/* False when memory runs out. */
static bool read_levels(hb_cursor *cursor, hb_levels *levels)
{
    const hb_cell_kind kind = (hb_cell_kind)hb_take_count(cursor, HB_CELL_DURATION);
    const int32_t count = hb_take_length(cursor, 1);
    hb_expect(cursor, (count == 0) == (kind == HB_CELL_MISSING));
    if (count > 0 && !hb_text_set_reserve(&levels->keys, count))
        return false;
    for (int32_t code = 0; code < count && !cursor->broken; code++) {
        const hb_text key = hb_take_text(cursor);
        if (!hb_expect(cursor, kind == HB_CELL_TEXT || key.size == HB_NUMBER_KEY_SIZE))
            break;
        const hb_cell level = hb_level_of_key(kind, key);
        if (!hb_expect(cursor, level.kind == kind))
            break;
        const int64_t added = hb_levels_add(levels, level);
        if (added < 0)
            return false;
        hb_expect(cursor, added == code);
    }
    return hb_levels_index(levels);
}

/* NULL when memory runs out. */
static hb_vocabulary *read_vocabulary(hb_cursor *cursor)
{
    const int32_t count = hb_take_length(cursor, 2);
    hb_vocabulary *vocabulary =
        hb_vocabulary_create(hb_expect(cursor, count <= HB_MAX_TERMS) ? count : 0);
    for (int32_t term = 0; vocabulary != NULL && term < count && !cursor->broken; term++) {
        const uint32_t key = (uint32_t)hb_take_count(cursor, UINT32_MAX);
        const uint16_t rarity = (uint16_t)hb_take_count(cursor, UINT16_MAX);
        hb_expect(cursor, rarity > 0 && hb_vocabulary_add(vocabulary, key, rarity));
    }
    return vocabulary;
}

static hornbeam_status read_column(hb_cursor *cursor, bool named, hb_schema *schema,
                                   hornbeam_error *error)
{
    const hb_text name = named ? hb_take_string(cursor) : (hb_text){0};
    hb_column column = {.kind = (hornbeam_column_kind)hb_take_index(cursor)};
    column.flags = (uint32_t)hb_take_index(cursor);
    column.origin = hb_take_count(cursor, 1) ? hb_take_double(cursor) : 0;
    if (column.kind == HORNBEAM_COLUMN_CATEGORY) {
        column.levels = hb_levels_create();
        if (column.levels == NULL || !read_levels(cursor, column.levels)) {
            hb_levels_free(column.levels);
            return HB_OUT_OF_MEMORY(error, "a category's levels");
        }
    }
    if (column.kind == HORNBEAM_COLUMN_TEXT) {
        column.vocabulary = read_vocabulary(cursor);
        if (column.vocabulary == NULL)
            return HB_OUT_OF_MEMORY(error, "a text's vocabulary");
    }
    if (column.kind == HORNBEAM_COLUMN_EMBEDDING)
        column.width = hb_take_index(cursor);
    return hb_schema_add_column(schema, name, column, error);
}

hornbeam_status hb_read_columns(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    hb_model *model = content;
    HB_TRY(hb_schema_create(&model->schema, error));
    const bool named = hb_take_count(cursor, 1) != 0;
    for (int32_t left = hb_take_length(cursor, LEAST_COLUMN); left > 0 && !cursor->broken; left--)
        HB_TRY(read_column(cursor, named, model->schema, error));
    return HORNBEAM_OK;
}

static bool can_pack(const hb_feature *feature)
{
    bool can = feature->n_numbers >= LEAST_PACKED_NUMBERS;
    for (int64_t index = 0; can && index < feature->n_numbers; index++) {
        const double number = feature->numbers[index];
        can = fabs(number) < 0x1p30 && number == trunc(number) &&
              hb_double_bits(number) != hb_double_bits(-0.0);
    }
    for (int64_t index = 0; can && index < feature->n_keys; index++)
        can = feature->keys[index] <= INT64_MAX &&
              (index == 0 || feature->keys[index] >= feature->keys[index - 1]);
    return can;
}

static void put_number(hb_writer *writer, double number, bool is_packed)
{
    if (is_packed)
        hb_put_count(writer, (int64_t)(number < 0 ? -2 * number - 1 : 2 * number));
    else
        hb_put_double(writer, number);
}

static double take_number(hb_cursor *cursor, bool is_packed)
{
    if (!is_packed)
        return hb_take_double(cursor);
    const int32_t count = hb_take_index(cursor);
    const int32_t number = count % 2 == 1 ? -1 - count / 2 : count / 2;
    return number;
}

static void write_keys(const hb_feature *feature, bool is_packed, hb_writer *writer)
{
    hb_put_count(writer, feature->n_keys);
    uint64_t previous = 0;
    for (int64_t index = 0; index < feature->n_keys; previous = feature->keys[index++])
        if (is_packed)
            hb_put_count(writer, (int64_t)(feature->keys[index] - previous));
        else
            hb_put_64(writer, feature->keys[index]);
}

void hb_write_features(const void *content, hb_writer *writer)
{
    const hb_model *model = content;
    hb_put_count(writer, model->schema->n_features);
    for (int64_t position = 0; position < model->schema->n_features; position++) {
        const hb_feature feature = hb_schema_feature(model->schema, position);
        const bool is_packed = can_pack(&feature);
        hb_put_count(writer, feature.kind + (is_packed ? PACKED : 0));
        hb_put_count(writer, feature.n_columns);
        for (int64_t index = 0; index < feature.n_columns; index++)
            hb_put_count(writer, feature.columns[index]);
        hb_put_count(writer, feature.n_numbers);
        for (int64_t index = 0; index < feature.n_numbers; index++)
            put_number(writer, feature.numbers[index], is_packed);
        const bool shares_keys = hb_schema_shares_keys(model->schema, position);
        hb_put_count(writer, shares_keys);
        if (!shares_keys)
            write_keys(&feature, is_packed, writer);
    }
}

/* Room for one feature's parameters, reused from one to the next. */
typedef struct parameters {
    int32_t *columns;
    double *numbers;
    uint64_t *keys;
    int64_t columns_capacity, numbers_capacity, keys_capacity;
} parameters;

/* `feature` comes in as the previous one, whose keys it may keep. False without memory. */
static bool read_feature(hb_cursor *cursor, parameters *room, hb_feature *feature)
{
    const int32_t kind = hb_take_index(cursor);
    const bool is_packed = (kind & PACKED) != 0;
    feature->kind = (hb_feature_kind)(kind & ~PACKED);
    feature->n_columns = hb_take_length(cursor, 1);
    if (!hb_reserve(&room->columns, &room->columns_capacity, feature->n_columns, sizeof(int32_t)))
        return false;
    for (int64_t index = 0; index < feature->n_columns; index++)
        room->columns[index] = hb_take_index(cursor);
    feature->columns = room->columns;

    feature->n_numbers = hb_take_length(cursor, is_packed ? 1 : sizeof(double));
    if (!hb_reserve(&room->numbers, &room->numbers_capacity, feature->n_numbers, sizeof(double)))
        return false;
    for (int64_t index = 0; index < feature->n_numbers; index++)
        room->numbers[index] = take_number(cursor, is_packed);
    feature->numbers = room->numbers;

    /* Shared keys come with a number each, which keeps the work in step with the file's size. */
    if (hb_take_count(cursor, 1) != 0) {
        hb_expect(cursor, feature->n_keys > 0 && feature->n_keys <= feature->n_numbers);
        return true;
    }
    feature->n_keys = hb_take_length(cursor, is_packed ? 1 : sizeof(uint64_t));
    if (!hb_reserve(&room->keys, &room->keys_capacity, feature->n_keys, sizeof(uint64_t)))
        return false;
    uint64_t previous = 0;
    for (int64_t index = 0; index < feature->n_keys; previous = room->keys[index++])
        room->keys[index] =
            is_packed ? previous + (uint64_t)hb_take_count(cursor, INT64_MAX) : hb_take_64(cursor);
    feature->keys = room->keys;
    return true;
}

hornbeam_status hb_read_features(hb_cursor *cursor, void *content, hornbeam_error *error)
{
    hb_model *model = content;
    parameters room = {0};
    hb_feature feature = {0};
    hornbeam_status status = HORNBEAM_OK;
    for (int32_t left = hb_take_length(cursor, LEAST_FEATURE);
         left > 0 && status == HORNBEAM_OK && !cursor->broken; left--)
        status = read_feature(cursor, &room, &feature)
                     ? hb_schema_add_feature(model->schema, &feature, error)
                     : HB_OUT_OF_MEMORY(error, "a model's features");
    hb_free(room.columns);
    hb_free(room.numbers);
    hb_free(room.keys);
    return status;
}
