#include "bin/categories.h"

#include "base/memory.h"
#include "encode/look_up.h"

/* The best of many levels' subsets fits noise, so past some number only statistics are used. */
enum { MOST_LEVELS_WITHOUT_STATISTICS = 8, MOST_LEVELS_IN_SETS = 32 };
enum { ROWS_AT_ONCE = 512 };

static void set_digit(const hb_category *category, int64_t row, int64_t digit)
{
    if (category->narrow != NULL)
        category->narrow[row] = (uint8_t)digit;
    else
        category->wide[row] = (int32_t)digit;
}

static hornbeam_status read_digits(const hb_bin_source *source, const hb_binding *binding,
                                   const hb_category *category, hornbeam_error *error)
{
    for (int64_t first = 0; first < source->n_rows; first += ROWS_AT_ONCE) {
        const hb_rows strip = hb_bin_source_rows(source, first, ROWS_AT_ONCE);
        double codes[ROWS_AT_ONCE];
        HB_TRY(hb_binding_read(binding, strip, codes, error));
        for (int64_t index = 0; index < strip.count; index++) {
            const int64_t digit = hb_digit_of_code(codes[index], category->radix);
            set_digit(category, source->first_row + first + index, digit);
            category->sizes[digit]++;
        }
    }
    return HORNBEAM_OK;
}

static bool allocate_digits(const hb_levels *levels, int64_t n_rows, void **store)
{
    hb_category *category = *store = hb_allocate(1, sizeof *category);
    if (category == NULL)
        return false;
    category->radix = HB_CATEGORY_VALUES + hb_levels_count(levels);
    if (category->radix <= UINT8_MAX + 1)
        category->narrow = hb_allocate(n_rows, sizeof *category->narrow);
    else
        category->wide = hb_allocate(n_rows, sizeof *category->wide);
    return category->narrow != NULL || category->wide != NULL;
}

static hornbeam_status open_digits(const hb_bin_source *source, int32_t column, void **store,
                                   hornbeam_error *error)
{
    const hb_levels *levels = hb_schema_column(source->schema, column)->levels;
    /* A sparse table may have very many small categories, which must stay sparse. */
    const int64_t too_few = source->table->is_sparse ? MOST_LEVELS_WITHOUT_STATISTICS : 0;
    if (hb_schema_column(source->schema, column)->kind != HORNBEAM_COLUMN_CATEGORY ||
        hb_levels_count(levels) <= too_few)
        return HORNBEAM_OK;
    if (!allocate_digits(levels, source->n_rows, store))
        return HB_OUT_OF_MEMORY(error, "a category's codes");
    hb_category *category = *store;
    category->sizes = hb_allocate(category->radix, sizeof *category->sizes);
    return category->sizes != NULL ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "a category's codes");
}

static hornbeam_status keep_digits(const hb_bin_source *piece, int32_t column,
                                   const hb_binning_job *job, void *store, hornbeam_error *error)
{
    (void)job;
    hb_binding binding = hb_bind(piece->schema, column, hb_table_view(piece->table, column));
    hornbeam_status status = hb_binding_prepare(&binding, piece->table->n_rows, error);
    if (status == HORNBEAM_OK)
        status = read_digits(piece, &binding, store, error);
    hb_binding_release(&binding);
    return status;
}

static void free_digits(void *store)
{
    hb_category *category = store;
    hb_free(category->narrow);
    hb_free(category->wide);
    hb_free(category->sizes);
    hb_free(category);
}

/* Set splits cannot tell unseen levels from missing ones. */
bool hb_category_has_statistics(const hb_category *category)
{
    return category->n_used > (category->has_unseen ? 1 : MOST_LEVELS_WITHOUT_STATISTICS);
}

static hornbeam_status derive_column(hb_encoding *encoding, int32_t column, const void *store,
                                     hornbeam_error *error)
{
    const hb_category *category = store;
    if (!hb_category_has_statistics(category))
        return HORNBEAM_OK;
    /* With a single group or time, statistics have nothing to learn from. */
    encoding->replaces_levels = category->n_used > MOST_LEVELS_IN_SETS &&
                                encoding->schedule.n_steps > 1 &&
                                !encoding->derivation->keeps_levels;
    return hb_derive_combination(encoding, &(hb_combination){{column}, 1}, error);
}

static void write_saved_digits(const hornbeam_dataset *dataset, const void *store,
                               hb_writer *writer)
{
    const hb_category *category = store;
    hb_put_count(writer, category->has_unseen);
    for (int64_t row = 0; row < dataset->rows.n_rows; row++)
        hb_put_count(writer, hb_category_digit(category, row));
}

static hornbeam_status read_saved_digits(hb_cursor *cursor, const hornbeam_dataset *dataset,
                                         int32_t column, void **store, hornbeam_error *error)
{
    const hb_levels *levels = hb_schema_column(dataset->schema, column)->levels;
    bool *is_used = hb_allocate(HB_CATEGORY_VALUES + hb_levels_count(levels), sizeof *is_used);
    if (is_used == NULL || !allocate_digits(levels, dataset->rows.n_rows, store)) {
        hb_free(is_used);
        return HB_OUT_OF_MEMORY(error, "a category's codes");
    }
    hb_category *category = *store;
    category->has_unseen = hb_take_count(cursor, 1) != 0;
    for (int64_t row = 0; row < dataset->rows.n_rows; row++) {
        const int64_t digit = hb_take_count(cursor, category->radix - 1);
        set_digit(category, row, digit);
        category->n_used += !is_used[digit];
        is_used[digit] = true;
    }
    hb_free(is_used);
    return HORNBEAM_OK;
}

const hb_encoder hb_category_encoder = {
    open_digits, keep_digits,        free_digits,       derive_column,
    false,       write_saved_digits, read_saved_digits, HORNBEAM_COLUMN_CATEGORY};

/* By Good and Turing, as many new rows again would hold 2 n2 rows of the n1 levels seen once,
 * where n2 were seen twice. */
static bool has_passing_levels(const int64_t *sizes, int64_t radix)
{
    int64_t n_once = 0, n_twice = 0;
    for (int64_t digit = HB_CATEGORY_VALUES; digit < radix; digit++) {
        n_once += sizes[digit] == 1;
        n_twice += sizes[digit] == 2;
    }
    return n_once > MOST_LEVELS_WITHOUT_STATISTICS && 2 * n_twice * 20 < n_once;
}

/* Turns `sizes` into each old digit's new one. NULL when memory runs out. */
static hb_levels *repeated_levels(const hb_levels *levels, int64_t *sizes)
{
    hb_levels *kept = hb_levels_create();
    bool fits = kept != NULL;
    sizes[HB_CATEGORY_UNSEEN] = HB_CATEGORY_UNSEEN;
    sizes[HB_CATEGORY_MISSING] = HB_CATEGORY_MISSING;
    for (int64_t code = 0; fits && code < hb_levels_count(levels); code++) {
        int64_t *size = &sizes[HB_CATEGORY_VALUES + code];
        const hb_cell level =
            hb_level_of_key(levels->kind, hb_texts_get(&levels->keys.texts, code));
        fits = *size == 1 || hb_levels_add(kept, level) >= 0;
        *size = *size == 1 ? HB_CATEGORY_UNSEEN : HB_CATEGORY_VALUES + hb_levels_count(kept) - 1;
    }
    if (fits && hb_levels_index(kept))
        return kept;
    hb_levels_free(kept);
    return NULL;
}

/* False when memory runs out. */
static bool forget_in_column(hb_category *category, int64_t n_rows, hb_levels **levels,
                             bool *has_changed)
{
    int64_t *sizes = category->sizes;
    if (!has_passing_levels(sizes, category->radix))
        return true;
    const bool has_missing = sizes[HB_CATEGORY_MISSING] > 0;
    hb_levels *kept = repeated_levels(*levels, sizes);
    if (kept == NULL)
        return false;
    for (int64_t row = 0; row < n_rows; row++)
        set_digit(category, row, sizes[hb_category_digit(category, row)]);
    category->radix = HB_CATEGORY_VALUES + hb_levels_count(kept);
    category->n_used = hb_levels_count(kept) + 1 + has_missing;
    category->has_unseen = true;
    hb_levels_free(*levels);
    *levels = kept;
    *has_changed = true;
    return true;
}

hornbeam_status hb_settle_levels(hornbeam_dataset *dataset, int64_t n_rows, bool *has_changed,
                                 hornbeam_error *error)
{
    *has_changed = false;
    for (int64_t index = 0; index < dataset->stores.count; index++) {
        const hb_store *store = &dataset->stores.list[index];
        hb_category *category = store->data;
        if (store->encoder != &hb_category_encoder)
            continue;
        HB_TRY(hb_reduce(dataset->reducer, HB_REDUCE_SUM, category->sizes, category->radix, error));
        for (int64_t digit = 0; digit < category->radix; digit++)
            category->n_used += category->sizes[digit] > 0;
        hb_levels **levels = &hb_schema_column(dataset->schema, store->column)->levels;
        if (dataset->settings.inherited == NULL &&
            !forget_in_column(category, n_rows, levels, has_changed))
            return HB_OUT_OF_MEMORY(error, "a category's levels");
        hb_free(category->sizes);
        category->sizes = NULL;
    }
    return HORNBEAM_OK;
}

const hb_category *hb_category_of(const hornbeam_dataset *base, int32_t column)
{
    return hb_stores_find(&base->stores, &hb_category_encoder, column)->data;
}
