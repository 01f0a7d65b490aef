/* The schema as JSON, with each kind of feature's parameters under their names. */
#include "model/json.h"

#include "encode/calendar.h"
#include "encode/characters.h"
#include "encode/feature.h"

#include <math.h>
#include <stdio.h>

/* A whole number keeps every digit that a 64-bit integer has. */
static void write_number_level(hb_json *json, hb_number number)
{
    const bool is_integer = number.rounded == floor(number.rounded) && number.rounded >= -0x1p63 &&
                            (number.rounded - 0x1p64) + number.rest < 0 &&
                            fabs(number.rest) <= 0x1p11;
    if (!is_integer) {
        hb_json_double(json, number.rounded);
        return;
    }
    /* The largest integers round up to 2^64, which wraps to 0. */
    const double magnitude = fabs(number.rounded);
    const bool is_negative = number.rounded < 0;
    char digits[24];
    (void)snprintf(digits, sizeof digits, "%s%" PRIu64, is_negative ? "-" : "",
                   (magnitude < 0x1p64 ? (uint64_t)magnitude : 0) +
                       (uint64_t)(int64_t)(is_negative ? -number.rest : number.rest));
    hb_json_literal(json, digits);
}

static void write_levels(hb_json *json, const hb_levels *levels)
{
    static const char *const KINDS[HB_N_CELL_KINDS] = {NULL, "number", "text", "instant",
                                                       "duration"};
    hb_json_string(hb_json_key(json, "level_kind"), KINDS[levels->kind]);
    hb_json_open(hb_json_key(json, "levels"), '[');
    for (int64_t code = 0; code < hb_levels_count(levels) && !json->stopped; code++) {
        const hb_cell level =
            hb_level_of_key(levels->kind, hb_texts_get(&levels->keys.texts, code));
        if (level.kind == HB_CELL_TEXT)
            hb_json_text(json, level.text);
        else if (level.kind == HB_CELL_NUMBER)
            write_number_level(json, level.number);
        else
            hb_json_doubles(json, (double[]){level.number.rounded, level.number.rest}, 2);
    }
    hb_json_close(json, ']');
}

static void write_pair(hb_json *json, int64_t first, int64_t second)
{
    hb_json_open(json, '[');
    hb_json_integer(json, first);
    hb_json_integer(json, second);
    hb_json_close(json, ']');
}

static void write_vocabulary(hb_json *json, const hb_vocabulary *vocabulary)
{
    hb_json_open(hb_json_key(json, "terms"), '[');
    for (int32_t term = 0; term < vocabulary->count; term++)
        write_pair(json, vocabulary->keys[term], vocabulary->rarities[term]);
    hb_json_close(json, ']');
}

static void write_column(hb_json *json, const hb_column *column, const char *name)
{
    static const char *const KINDS[] = {"number", "category", "instant", "duration",
                                        "codes",  "hashed",   "text",    "embedding"};
    static const char *const FLAGS[] = {"matrix_holds_codes", "absent_is_missing",
                                        "integers_as_float32", "spaces_as_underscores"};
    hb_json_open(json, '{');
    hb_json_string(hb_json_key(json, "name"), name);
    hb_json_string(hb_json_key(json, "kind"), KINDS[column->kind]);
    hb_json_open(hb_json_key(json, "flags"), '[');
    for (size_t bit = 0; bit < sizeof FLAGS / sizeof *FLAGS; bit++)
        if (column->flags >> bit & 1)
            hb_json_string(json, FLAGS[bit]);
    hb_json_close(json, ']');
    hb_json_double(hb_json_key(json, "origin"), column->origin);
    if (column->levels != NULL)
        write_levels(json, column->levels);
    if (column->vocabulary != NULL)
        write_vocabulary(json, column->vocabulary);
    if (column->width > 0)
        hb_json_integer(hb_json_key(json, "width"), column->width);
    hb_json_close(json, '}');
}

static void write_nothing(hb_json *json, const hb_feature *feature)
{
    (void)json;
    (void)feature;
}

static void write_adjusted(hb_json *json, const hb_feature *feature)
{
    hb_json_bool(hb_json_key(json, "to_float32"), feature->numbers[HB_ADJUSTED_TO_FLOAT32] != 0);
    hb_json_double(hb_json_key(json, "missing_low"), feature->numbers[HB_ADJUSTED_MISSING_LOW]);
    hb_json_double(hb_json_key(json, "missing_high"), feature->numbers[HB_ADJUSTED_MISSING_HIGH]);
    hb_json_bool(hb_json_key(json, "truncates"), feature->numbers[HB_ADJUSTED_TRUNCATES] != 0);
}

static void write_code(hb_json *json, const hb_feature *feature)
{
    hb_json_double(hb_json_key(json, "unseen"), feature->numbers[HB_CATEGORY_UNSEEN]);
    hb_json_double(hb_json_key(json, "missing"), feature->numbers[HB_CATEGORY_MISSING]);
}

static void write_lookup(hb_json *json, const hb_feature *feature)
{
    write_code(json, feature);
    hb_json_doubles(hb_json_key(json, "values"), feature->numbers + HB_CATEGORY_VALUES,
                    feature->n_numbers - HB_CATEGORY_VALUES);
}

/* Keys are strings, since many readers would round them to doubles. */
static void write_keyed_values(hb_json *json, const hb_feature *feature)
{
    const double *values = feature->numbers + feature->n_numbers - feature->n_keys;
    hb_json_double(hb_json_key(json, "otherwise"), values[-1]);
    hb_json_open(hb_json_key(json, "keys"), '[');
    for (int64_t index = 0; index < feature->n_keys && !json->stopped; index++) {
        char digits[24];
        (void)snprintf(digits, sizeof digits, "%" PRIu64, feature->keys[index]);
        hb_json_string(json, digits);
    }
    hb_json_close(json, ']');
    hb_json_doubles(hb_json_key(json, "values"), values, feature->n_keys);
}

static void write_counter(hb_json *json, const hb_feature *feature)
{
    static const char *const ELEMENTS[] = {"hash", "equals", "above", "above_or_missing"};
    hb_json_open(hb_json_key(json, "elements"), '[');
    for (int64_t index = 0; index < feature->n_columns; index++) {
        hb_json_open(json, '[');
        hb_json_string(json, ELEMENTS[(int)feature->numbers[2 * index]]);
        hb_json_double(json, feature->numbers[2 * index + 1]);
        hb_json_close(json, ']');
    }
    hb_json_close(json, ']');
    write_keyed_values(json, feature);
}

static void write_calendar(hb_json *json, const hb_feature *feature)
{
    static const char *const PARTS[HB_N_CALENDAR_PARTS] = {
        "year", "month", "day_of_month", "day_of_week", "day_of_year", "time_of_day"};
    hb_json_string(hb_json_key(json, "part"), PARTS[(int)feature->numbers[0]]);
}

static void write_term(hb_json *json, const hb_feature *feature)
{
    hb_json_integer(hb_json_key(json, "term"), (int64_t)feature->numbers[0]);
}

static void write_text_score(hb_json *json, const hb_feature *feature)
{
    hb_json_doubles(hb_json_key(json, "coefficients"), feature->numbers, feature->n_numbers);
}

static void write_projection(hb_json *json, const hb_feature *feature)
{
    hb_json_doubles(hb_json_key(json, "coefficients"), feature->numbers, feature->n_numbers - 1);
    hb_json_double(hb_json_key(json, "constant"), feature->numbers[feature->n_numbers - 1]);
}

static const struct {
    const char *name;
    void (*write_parameters)(hb_json *json, const hb_feature *feature);
} FEATURES[] = {
    [HB_FEATURE_VALUE] = {"value", write_nothing},
    [HB_FEATURE_ADJUSTED] = {"adjusted", write_adjusted},
    [HB_FEATURE_CODE] = {"code", write_code},
    [HB_FEATURE_LOOKUP] = {"lookup", write_lookup},
    [HB_FEATURE_COUNTER] = {"counter", write_counter},
    [HB_FEATURE_COMBINATION] = {"combination", write_keyed_values},
    [HB_FEATURE_CALENDAR] = {"calendar", write_calendar},
    [HB_FEATURE_TERM] = {"term", write_term},
    [HB_FEATURE_TEXT_SCORE] = {"text_score", write_text_score},
    [HB_FEATURE_PROJECTION] = {"projection", write_projection},
};
_Static_assert(sizeof FEATURES / sizeof *FEATURES == HB_N_FEATURE_KINDS,
               "every kind of feature needs its JSON");

static void write_feature(hb_json *json, hb_feature feature)
{
    hb_json_open(json, '{');
    hb_json_string(hb_json_key(json, "kind"), FEATURES[feature.kind].name);
    hb_json_open(hb_json_key(json, "columns"), '[');
    for (int64_t index = 0; index < feature.n_columns; index++)
        hb_json_integer(json, feature.columns[index]);
    hb_json_close(json, ']');
    FEATURES[feature.kind].write_parameters(json, &feature);
    hb_json_close(json, '}');
}

/* The tokeniser's view of Unicode, so that a reader needs nothing but the JSON. */
static void write_characters(hb_json *json)
{
    hb_json_open(hb_json_key(json, "characters"), '{');
    hb_json_open(hb_json_key(json, "roles"), '[');
    int previous = -1;
    for (uint32_t code = 0; code <= HB_LAST_CODE_POINT; code++) {
        const int role = (int)hb_character_of(code).role;
        if (role != previous)
            write_pair(json, code, role);
        previous = role;
    }
    hb_json_close(json, ']');
    hb_json_open(hb_json_key(json, "folds"), '[');
    for (uint32_t code = 0; code <= HB_LAST_CODE_POINT; code++)
        if (hb_character_of(code).code != code)
            write_pair(json, code, hb_character_of(code).code);
    hb_json_close(json, ']');
    hb_json_close(json, '}');
}

void hb_json_schema(hb_json *json, const hb_schema *schema)
{
    bool has_text = false;
    hb_json_open(hb_json_key(json, "columns"), '[');
    for (int64_t column = 0; column < schema->n_columns; column++) {
        write_column(json, hb_schema_column(schema, column),
                     hb_texts_string(&schema->names.texts, column));
        has_text |= hb_schema_column(schema, column)->kind == HORNBEAM_COLUMN_TEXT;
    }
    hb_json_close(json, ']');
    hb_json_open(hb_json_key(json, "features"), '[');
    for (int64_t feature = 0; feature < schema->n_features; feature++)
        write_feature(json, hb_schema_feature(schema, feature));
    hb_json_close(json, ']');
    if (has_text)
        write_characters(json);
}
