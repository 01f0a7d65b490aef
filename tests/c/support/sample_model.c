#include "support/sample_model.h"

#include "api/builder.h"

#include <math.h>

enum { AGE, PLAN, SHOP, LAST_CALL, WAIT, CODE, CITY, DAY, ID };

#define LONG_ID (INT64_C(1) << 60)

/* CatBoost's hash of "oslo". */
static const int32_t OSLO = 973864840;

const double SAMPLE_SCORES[SAMPLE_ROWS][SAMPLE_OUTPUTS] = {
    {41.5, 41, 1, 0.25, 2.5, 90, 2, 0.75, 7.5, 1, 1, 101.5, 202},
    {0, -99, 5, 0.125, -0.001, -1, 0, -1, -10, -99, 3, 102.5, 203},
    {-99, -99, 6, 8, -99, -99, -99, -1, -10, 0, -2, 100.5, 201},
};

static hornbeam_status add_category(hornbeam_builder *builder, int column, hornbeam_table *levels)
{
    static const char *const PLANS[] = {"basic", "gold", "größe"};
    static const int64_t SHOPS[] = {-3, LONG_ID + 1, LONG_ID + 2};
    static const int64_t DAYS[] = {0, 86400, 172800};
    if (column == PLAN)
        HB_TRY(hornbeam_table_add_strings(levels, NULL, PLANS, &error));
    else if (column == SHOP)
        HB_TRY(hornbeam_table_add_numbers(levels, NULL, SHOPS, HORNBEAM_INT64, 8, NULL, &error));
    else
        HB_TRY(hornbeam_table_add_instants(levels, NULL, DAYS, 1, NULL, &error));
    const char *name = column == PLAN ? "plan" : column == SHOP ? "shop" : "day";
    return hornbeam_builder_add_column(builder, name, HORNBEAM_COLUMN_CATEGORY,
                                       column == PLAN ? HORNBEAM_FLAG_MATRIX_HOLDS_CODES : 0,
                                       levels, &error);
}

static hornbeam_status add_columns(hornbeam_builder *builder)
{
    static const struct {
        const char *name;
        hornbeam_column_kind kind;
        uint32_t flags;
    } PLAIN[SAMPLE_COLUMNS] = {
        [AGE] = {"age", HORNBEAM_COLUMN_NUMBER,
                 HORNBEAM_FLAG_ABSENT_IS_MISSING | HORNBEAM_FLAG_INTEGERS_AS_FLOAT32},
        [LAST_CALL] = {"last_call", HORNBEAM_COLUMN_INSTANT, HORNBEAM_FLAG_SPACES_AS_UNDERSCORES},
        [WAIT] = {"wait", HORNBEAM_COLUMN_DURATION, 0},
        [CODE] = {"code", HORNBEAM_COLUMN_CODES, 0},
        [CITY] = {"city", HORNBEAM_COLUMN_HASHED, 0},
        [ID] = {"id", HORNBEAM_COLUMN_NUMBER, 0},
    };
    for (int column = 0; column < SAMPLE_COLUMNS; column++) {
        hornbeam_table *levels = NULL;
        HB_TRY(hornbeam_table_create(3, &levels, &error));
        const hornbeam_status status =
            PLAIN[column].name == NULL
                ? add_category(builder, column, levels)
                : hornbeam_builder_add_column(builder, PLAIN[column].name, PLAIN[column].kind,
                                              PLAIN[column].flags, NULL, &error);
        hornbeam_table_free(levels);
        HB_TRY(status);
    }
    /* Only training sets origins. */
    hb_schema_column(builder->model.schema, LAST_CALL)->origin = 1.7e9;
    hb_schema_column(builder->model.schema, ID)->origin = (double)LONG_ID;
    return HORNBEAM_OK;
}

/* Two counters with one key: the city is Oslo, and the age is above 30. */
static hornbeam_status add_counters(hornbeam_builder *builder)
{
    const uint64_t multiplier = 0x4906ba494954cb65U;
    const uint64_t key = multiplier * (multiplier * multiplier * (uint64_t)OSLO + multiplier);
    const int32_t columns[] = {CITY, AGE};
    const int32_t elements[] = {HORNBEAM_KEY_HASH, HORNBEAM_KEY_ABOVE};
    const double operands[] = {0, 30};
    HB_TRY(hornbeam_builder_add_counter_feature(builder, columns, elements, operands, 2, &key,
                                                (double[]){0.75}, 1, -1, &error));
    return hornbeam_builder_add_counter_feature(builder, columns, elements, operands, 2, &key,
                                                (double[]){7.5}, 1, -10, &error);
}

static hornbeam_status add_features(hornbeam_builder *builder)
{
    HB_TRY(hornbeam_builder_add_value_feature(builder, AGE, &error));
    HB_TRY(hornbeam_builder_add_adjusted_feature(builder, AGE, 1, -1e-35, 1e-35, 1, &error));
    HB_TRY(hornbeam_builder_add_code_feature(builder, PLAN, 5, 6, &error));
    HB_TRY(hornbeam_builder_add_lookup_feature(builder, SHOP, (double[]){0.5, 0.25, 0.125}, 3, 8, 9,
                                               &error));
    for (int column = LAST_CALL; column <= CODE; column++)
        HB_TRY(hornbeam_builder_add_value_feature(builder, column, &error));
    HB_TRY(add_counters(builder));
    HB_TRY(hornbeam_builder_add_value_feature(builder, DAY, &error));
    return hornbeam_builder_add_value_feature(builder, ID, &error);
}

static hornbeam_status add_trees(hornbeam_builder *builder)
{
    for (int64_t feature = 0; feature < SAMPLE_FEATURES; feature++) {
        HB_TRY(hornbeam_builder_begin_tree(builder, 0, feature, 1, &error));
        HB_TRY(hornbeam_builder_add_leaf(builder, (double[]){-198}, 0, 3, &error));
        HB_TRY(hornbeam_builder_make_leaf_linear(builder, 0, &feature, (double[]){2}, 1, &error));
        HB_TRY(hornbeam_builder_end_tree(builder, &error));
    }
    HB_TRY(hornbeam_builder_begin_tree(builder, 1, SAMPLE_FEATURES, 2, &error));
    HB_TRY(hornbeam_builder_add_set_split(builder, 2, (int64_t[]){6, 1, 300}, 3, 0, 3, 1, 3, 4,
                                          &error));
    HB_TRY(hornbeam_builder_add_leaf(builder, (double[]){5, 6}, 10, 1, &error));
    HB_TRY(hornbeam_builder_add_leaf(builder, (double[]){3, 4}, -20, 1, &error));
    HB_TRY(hornbeam_builder_add_split(builder, 7, 0.5, 1, 4, 2, 2, 1, &error));
    HB_TRY(hornbeam_builder_add_leaf(builder, (double[]){1, 2}, 40, 1, &error));
    return hornbeam_builder_end_tree(builder, &error);
}

static hornbeam_status fill_model(hornbeam_builder *builder, hornbeam_model **model)
{
    static const char *const LABELS[SAMPLE_OUTPUTS] = {"-1", "1", "2", "3",  "4",  "5", "6",
                                                       "7",  "8", "9", "10", "11", "40"};
    hornbeam_builder_set_averaging(builder, 1);
    HB_TRY(hornbeam_builder_set_link(builder, "softmax", 0.5, &error));
    HB_TRY(add_columns(builder));
    HB_TRY(add_features(builder));
    HB_TRY(add_trees(builder));
    HB_TRY(hornbeam_builder_finish(builder, model, &error));
    HB_TRY(hornbeam_model_set_classes(*model, LABELS, SAMPLE_OUTPUTS, "int16", &error));
    HB_TRY(hornbeam_model_set_attribute(*model, "purpose", "a sample", &error));
    return hornbeam_model_set_attribute(*model, "notes", "two\nlines", &error);
}

hornbeam_status build_sample_model(hornbeam_model **model)
{
    const double base_scores[SAMPLE_OUTPUTS] = {[SAMPLE_FEATURES] = 100, 200};
    hornbeam_builder *builder = NULL;
    *model = NULL;
    HB_TRY(hornbeam_builder_create(base_scores, SAMPLE_OUTPUTS, &builder, &error));
    const hornbeam_status status = fill_model(builder, model);
    hornbeam_builder_free(builder);
    if (status != HORNBEAM_OK) {
        hornbeam_model_free(*model);
        *model = NULL;
    }
    return status;
}

static hornbeam_status fill_rows(hornbeam_table *table, hornbeam_table *cities)
{
    static const char *const PLANS[] = {"gold", "new", NULL};
    static const double AGES[] = {41.5, 0, NAN};
    static const int64_t SHOPS[] = {LONG_ID + 1, LONG_ID + 2, LONG_ID};
    static const int64_t CALLS[] = {1700000002500, 1699999999999, INT64_MIN};
    static const int64_t WAITS[] = {90000000, -1000000, 0}, DAYS[] = {86400000, 5, 0};
    static const int64_t IDS[] = {LONG_ID + 1, LONG_ID + 3, LONG_ID - 2}, ENDS[] = {0, 4, 8};
    static const int8_t CITY_CODES[] = {1, 0, 1}, CODES[] = {2, 0, 0};
    static const uint8_t LAST[] = {0, 0, 1};
    HB_TRY(hornbeam_table_add_packed_strings(cities, NULL, "bernoslo", 8, ENDS, NULL, &error));
    HB_TRY(hornbeam_table_add_dictionary(table, "city", CITY_CODES, HORNBEAM_INT8, cities, &error));
    HB_TRY(hornbeam_table_add_strings(table, "unused", PLANS, &error));
    HB_TRY(hornbeam_table_add_strings(table, "plan", PLANS, &error));
    HB_TRY(hornbeam_table_add_numbers(table, "age", AGES, HORNBEAM_FLOAT64, 8, NULL, &error));
    HB_TRY(hornbeam_table_add_numbers(table, "shop", SHOPS, HORNBEAM_INT64, 8, NULL, &error));
    HB_TRY(hornbeam_table_add_numbers(table, "id", IDS, HORNBEAM_INT64, 8, NULL, &error));
    HB_TRY(hornbeam_table_add_numbers(table, "code", CODES, HORNBEAM_INT8, 1, LAST, &error));
    HB_TRY(hornbeam_table_add_instants(table, "last call", CALLS, 1000, NULL, &error));
    HB_TRY(hornbeam_table_add_instants(table, "day", DAYS, 1000, NULL, &error));
    return hornbeam_table_add_durations(table, "wait", WAITS, 1000000, LAST, &error);
}

hornbeam_status score_sample_rows(const hornbeam_model *model, double *scores)
{
    hornbeam_table *table = NULL, *cities = NULL;
    hornbeam_options *options = NULL;
    hornbeam_status status = hornbeam_table_create(SAMPLE_ROWS, &table, &error);
    if (status == HORNBEAM_OK)
        status = hornbeam_table_create(2, &cities, &error);
    if (status == HORNBEAM_OK)
        status = fill_rows(table, cities);
    hornbeam_table_free(cities);
    if (status == HORNBEAM_OK)
        status = hornbeam_options_create(&options, &error);
    hornbeam_options_set_raw(options, 1);
    if (status == HORNBEAM_OK)
        status = hornbeam_predict(model, table, options, scores,
                                  (int64_t)SAMPLE_ROWS * SAMPLE_OUTPUTS, &error);
    hornbeam_options_free(options);
    hornbeam_table_free(table);
    return status;
}

void fail_each_allocation(hornbeam_status (*attempt)(void))
{
    for (int64_t allowed = 0;; allowed++) {
        hb_fail_allocation_after(allowed);
        const hornbeam_status status = attempt();
        if (hb_fail_allocation_after(-1) >= 0) {
            ASSERT_OK(status);
            ck_assert_int_gt(allowed, 0);
            return;
        }
        ASSERT_FAILS(status, HORNBEAM_OUT_OF_MEMORY, "out of memory");
    }
}
