#include "support/probe_rows.h"

#include "api/model.h"
#include "base/random.h"

#include <stdlib.h>

static double number_for(const hb_forest *forest, const hb_column *column, uint64_t key)
{
    static const double others[] = {0, 1, 2, -1, 0.5, 70, NAN, INFINITY, -1e300, 0x1p31};
    const int64_t n_levels = column->levels != NULL ? hb_levels_count(column->levels) : 0;
    if (n_levels > 0 && column->levels->kind != HB_CELL_TEXT && key >> 62 > 0)
        return hb_load_double(
            hb_texts_get(&column->levels->keys.texts, (int64_t)(key % n_levels)).bytes);
    const hb_node *node = forest->n_nodes > 0 ? &forest->nodes[key % forest->n_nodes] : NULL;
    if (node != NULL && node->kind == HB_NODE_THRESHOLD)
        return node->threshold;
    if (node != NULL && node->kind == HB_NODE_SET && node->n_members > 0)
        return forest->members[node->first_member + (key >> 32) % node->n_members];
    return others[(key >> 32) % LENGTH(others)];
}

static const char *string_for(const hb_column *column, uint64_t key)
{
    static const char *const others[] = {"an oak", "no elm, no oak", "", "7"};
    if (column->levels != NULL && column->levels->kind == HB_CELL_TEXT && key >> 62 > 0)
        return hb_texts_string(&column->levels->keys.texts,
                               (int64_t)(key % (hb_levels_count(column->levels) + 1)));
    return others[key % LENGTH(others)];
}

static hornbeam_status add_column(const probe_rows *rows, const hb_column *column, int64_t position,
                                  const char *name)
{
    static const float vectors[] = {1, -2, 3, 0, 5, 8, 1e30F, 2, 1, 7, 4, 4};
    const hb_cell_kind levels = column->levels != NULL ? column->levels->kind : HB_CELL_MISSING;
    const int64_t first = position * rows->n_rows;
    if (column->kind == HORNBEAM_COLUMN_TEXT || column->kind == HORNBEAM_COLUMN_HASHED ||
        levels == HB_CELL_TEXT)
        return hornbeam_table_add_strings(rows->typed, name, rows->strings + first, &error);
    if (column->kind == HORNBEAM_COLUMN_INSTANT || levels == HB_CELL_INSTANT)
        return hornbeam_table_add_instants(rows->typed, name, rows->ticks + first, 1, NULL, &error);
    if (column->kind == HORNBEAM_COLUMN_DURATION || levels == HB_CELL_DURATION)
        return hornbeam_table_add_durations(rows->typed, name, rows->ticks + first, 1, NULL,
                                            &error);
    if (column->kind == HORNBEAM_COLUMN_EMBEDDING)
        return hornbeam_table_add_vectors(rows->typed, name, vectors, HORNBEAM_FLOAT32,
                                          hb_min(column->width, LENGTH(vectors)), 0, NULL, &error);
    return hornbeam_table_add_numbers(rows->typed, name, rows->numbers + position, HORNBEAM_FLOAT64,
                                      rows->n_columns * (int64_t)sizeof(double), NULL, &error);
}

probe_rows make_probe_rows(const hornbeam_model *model, int64_t n_rows)
{
    const int64_t n_columns = hornbeam_model_n_columns(model);
    probe_rows rows = {.n_rows = n_rows,
                       .n_columns = n_columns,
                       .numbers = allocate(n_rows * n_columns, sizeof(double)),
                       .strings = (const char **)allocate(n_rows * n_columns, sizeof(char *)),
                       .ticks = allocate(n_rows * n_columns, sizeof(int64_t))};
    MUST(hornbeam_table_create(n_rows, &rows.typed, &error));
    for (int64_t position = 0; position < n_columns; position++) {
        const hb_column *column = hb_schema_column(model->content.schema, position);
        for (int64_t row = 0; row < n_rows; row++) {
            const uint64_t key = hb_random_key((uint64_t)row, (uint64_t)position);
            const double number = number_for(&model->content.forest, column, key);
            rows.numbers[row * n_columns + position] = number;
            rows.strings[position * n_rows + row] = string_for(column, key);
            rows.ticks[position * n_rows + row] =
                fabs(number) < 0x1p63 ? (int64_t)number : INT64_MIN;
        }
        MUST(add_column(&rows, column, position, hornbeam_model_column_name(model, position)));
    }
    MUST(hornbeam_table_create(n_rows, &rows.matrix, &error));
    MUST(hornbeam_table_add_dense(rows.matrix, rows.numbers, HORNBEAM_FLOAT64, n_columns,
                                  n_columns * (int64_t)sizeof(double), sizeof(double), &error));
    return rows;
}

void free_probe_rows(probe_rows *rows)
{
    hornbeam_table_free(rows->typed);
    hornbeam_table_free(rows->matrix);
    free(rows->numbers);
    free((void *)rows->strings);
    free(rows->ticks);
}
