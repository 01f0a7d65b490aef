#include "encode/rounded_levels.h"

#include <math.h>

static const double EXACT_FLOAT32_INTEGERS = 0x1p24;

static bool has_only_small_integers(const hb_levels *levels)
{
    return levels->direct != NULL &&
           fabs(levels->lowest) + (double)levels->n_direct < EXACT_FLOAT32_INTEGERS;
}

static bool type_holds_levels(hornbeam_type type, const hb_levels *levels)
{
    for (int64_t code = 0; code < hb_levels_count(levels); code++) {
        const hb_number level =
            hb_level_of_key(levels->kind, hb_texts_get(&levels->keys.texts, code)).number;
        if (level.rest != 0 || (type == HORNBEAM_FLOAT32 && (float)level.rounded != level.rounded))
            return false;
    }
    return true;
}

static bool is_level(const hb_levels *levels, double number)
{
    return hb_levels_find(levels, hb_cell_of_number(HB_CELL_NUMBER, (hb_number){number, 0})) >= 0;
}

/* Whether it may stand for a level that its type cannot hold. */
static bool may_be_rounded(hornbeam_type type, const hb_levels *levels, double number)
{
    return fabs(number) >= HB_EXACT_INTEGERS ||
           (type == HORNBEAM_FLOAT32 && !is_level(levels, number));
}

/* Large whole numbers are left out: a new id often has an old one as its nearest float32. */
static bool rounds_to_level(const hb_levels *levels, double number)
{
    return fabs(number) < EXACT_FLOAT32_INTEGERS && (float)number != number &&
           !is_level(levels, number) && is_level(levels, (float)number);
}

hornbeam_status hb_refuse_rounded_levels(const hb_binding *binding, int64_t n_rows,
                                         hornbeam_error *error)
{
    const hb_view *view = &binding->view;
    const hb_view *stored = view->storage == HB_STORED_DICTIONARY ? view->entries : view;
    const hornbeam_type type = stored->values.type;
    const hb_levels *levels = hb_schema_column(binding->schema, binding->column)->levels;
    if (levels == NULL || levels->kind != HB_CELL_NUMBER || has_only_small_integers(levels) ||
        stored->storage != HB_STORED_NUMBERS || hb_type_is_integer(type))
        return HORNBEAM_OK;
    bool is_wide_enough = false; /* found out only if need be, since levels may be many */
    for (int64_t row = 0; row < n_rows; row++) {
        const hb_cell cell = hb_view_cell(view, row);
        if (cell.kind != HB_CELL_NUMBER || isinf(cell.number.rounded))
            continue;
        const char *fault = NULL;
        if (!is_wide_enough && may_be_rounded(type, levels, cell.number.rounded)) {
            is_wide_enough = type_holds_levels(type, levels);
            fault = is_wide_enough ? NULL : "have more digits than its type holds";
        }
        if (fault == NULL && rounds_to_level(levels, cell.number.rounded))
            fault = "have it rounded to float32";
        if (fault != NULL)
            return HB_FAIL(error, HORNBEAM_INVALID_DATA,
                           "%s, row %" PRId64 ": found the float %.17g, but the category's levels "
                           "%s; give it the type that it had in training",
                           hb_column_label(&binding->schema->names, binding->column).text, row,
                           cell.number.rounded, fault);
    }
    return HORNBEAM_OK;
}
