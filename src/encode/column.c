#include "encode/column.h"

#include "base/memory.h"
#include "encode/calendar.h"
#include "encode/city_hash.h"
#include "encode/rounded_levels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const uint64_t UNSEEN_BITS = 0x7ffc756e7365656eU;

bool hb_is_unseen(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == UNSEEN_BITS;
}

double hb_unseen(void)
{
    double unseen;
    memcpy(&unseen, &UNSEEN_BITS, sizeof unseen);
    return unseen;
}

static double value_of_code(int64_t code)
{
    return code >= 0 ? (double)code : hb_unseen();
}

/* An integer hashes as its decimal spelling. */
static bool hash_cell(hb_cell cell, double *value)
{
    char digits[24];
    char *const end = digits + sizeof digits;
    hb_text text = cell.text;
    if (cell.kind == HB_CELL_NUMBER) {
        const double magnitude = fabs(cell.number.rounded);
        const double rest = cell.number.rounded < 0 ? -cell.number.rest : cell.number.rest;
        if (magnitude != floor(magnitude) || (magnitude - 0x1p64) + rest >= 0)
            return false;
        /* The largest integers round up to 2^64, which wraps to 0. */
        uint64_t left = (magnitude < 0x1p64 ? (uint64_t)magnitude : 0) + (uint64_t)(int64_t)rest;
        char *start = end;
        do
            *--start = (char)('0' + left % 10);
        while ((left /= 10) > 0);
        if (cell.number.rounded < 0)
            *--start = '-';
        text = (hb_text){start, end - start};
    } else if (cell.kind != HB_CELL_TEXT) {
        return false;
    }
    *value = (double)(uint32_t)hb_city_hash(text);
    return true;
}

static hb_cell_kind wanted_kind(const hb_column *column)
{
    if (column->levels != NULL)
        return column->levels->kind;
    switch (column->kind) {
    case HORNBEAM_COLUMN_INSTANT:
        return HB_CELL_INSTANT;
    case HORNBEAM_COLUMN_DURATION:
        return HB_CELL_DURATION;
    case HORNBEAM_COLUMN_TEXT:
        return HB_CELL_TEXT;
    case HORNBEAM_COLUMN_EMBEDDING:
        return HB_CELL_VECTOR;
    default:
        return HB_CELL_NUMBER;
    }
}

/* False if the column cannot take the cell. */
static bool value_of_cell(const hb_column *column, hb_cell cell, bool in_matrix, double *value)
{
    *value = NAN;
    if (column->kind == HORNBEAM_COLUMN_HASHED)
        return hash_cell(cell, value);
    const hb_cell_kind wanted = wanted_kind(column);
    if (wanted == HB_CELL_INSTANT && cell.kind == HB_CELL_TEXT &&
        !hb_parse_instant(cell.text, &cell))
        return false;
    if (cell.kind == HB_CELL_MISSING)
        return true;
    if (wanted == HB_CELL_MISSING) {
        *value = value_of_code(-1);
        return true;
    }
    /* A matrix can only hold a time as seconds. A typed column's unit would be a guess. */
    if (in_matrix && (wanted == HB_CELL_INSTANT || wanted == HB_CELL_DURATION)) {
        const double whole = floor(cell.number.rounded);
        const double fraction = isfinite(whole) ? cell.number.rounded - whole : 0;
        cell = (hb_cell){.kind = wanted, .number = {whole, fraction}};
    }
    if (cell.kind != wanted || (wanted == HB_CELL_VECTOR && cell.width != column->width))
        return false;
    if (column->levels != NULL)
        *value = value_of_code(hb_levels_find(column->levels, cell));
    else if (wanted == HB_CELL_TEXT || wanted == HB_CELL_VECTOR)
        *value = (double)(wanted == HB_CELL_TEXT ? cell.text.size : cell.width);
    else
        *value = (cell.number.rounded - column->origin) + cell.number.rest;
    return true;
}

/* A negative row is the only one. */
static hornbeam_status refuse(const hb_schema *schema, int64_t position, hb_cell cell, int64_t row,
                              hornbeam_error *error)
{
    static const char *const NOUNS[HB_N_CELL_KINDS] = {"no value",       "a number",   "text",
                                                       "a date or time", "a duration", "a vector"};
    const hb_column *column = hb_schema_column(schema, position);
    char found[80], place[40] = "";
    if (cell.kind == HB_CELL_TEXT)
        (void)snprintf(found, sizeof found, "the text '%.*s'",
                       (int)(cell.text.size < 60 ? cell.text.size : 60), cell.text.bytes);
    else if (cell.kind == HB_CELL_NUMBER)
        (void)snprintf(found, sizeof found, "the number %.15g", cell.number.rounded);
    else
        (void)snprintf(found, sizeof found, "%s", NOUNS[cell.kind]);
    if (row >= 0)
        (void)snprintf(place, sizeof place, ", row %" PRId64, row);
    if (cell.kind == HB_CELL_VECTOR && column->width > 0)
        return HB_FAIL(
            error, HORNBEAM_INVALID_DATA,
            "%s%s: found a vector of length %" PRId64 ", but the model needs length %" PRId64,
            hb_column_label(&schema->names, position).text, place, cell.width, column->width);
    return HB_FAIL(error, HORNBEAM_INVALID_DATA, "%s%s: found %s, but the model needs %s",
                   hb_column_label(&schema->names, position).text, place, found,
                   column->kind == HORNBEAM_COLUMN_HASHED
                       ? "text or an integer, and never a missing value"
                       : NOUNS[wanted_kind(column)]);
}

hornbeam_status hb_column_value(const hb_schema *schema, int64_t column, double number,
                                double *value, hornbeam_error *error)
{
    *value = number;
    if (hb_column_copies(hb_schema_column(schema, column), true))
        return HORNBEAM_OK;
    const hb_cell cell = hb_cell_of_number(HB_CELL_NUMBER, (hb_number){number, 0});
    return value_of_cell(hb_schema_column(schema, column), cell, true, value)
               ? HORNBEAM_OK
               : refuse(schema, column, cell, -1, error);
}

static const hb_column *column_of(const hb_binding *binding)
{
    return hb_schema_column(binding->schema, binding->column);
}

hb_binding hb_bind(const hb_schema *schema, int64_t column, hb_view view)
{
    if (view.storage == HB_STORED_SPARSE &&
        (hb_schema_column(schema, column)->flags & HORNBEAM_FLAG_ABSENT_IS_MISSING))
        view.absent = NAN;
    return (hb_binding){.schema = schema, .column = column, .view = view};
}

void hb_binding_release(hb_binding *binding)
{
    hb_free(binding->entry_values);
    binding->entry_values = NULL;
    hb_documents_free(binding->documents);
    binding->documents = NULL;
}

static hornbeam_status read_cell(const hb_binding *binding, int64_t row, double *value,
                                 hornbeam_error *error)
{
    const hb_cell cell = hb_view_cell(&binding->view, row);
    return value_of_cell(column_of(binding), cell, binding->view.in_matrix, value)
               ? HORNBEAM_OK
               : refuse(binding->schema, binding->column, cell, row, error);
}

/* An entry that cannot be read is an error only if a row uses it, so then rows go one by one. */
static hornbeam_status convert_entries(hb_binding *binding, hornbeam_error *error)
{
    const hb_view *view = &binding->view;
    binding->entry_values = hb_allocate(view->n_entries, sizeof *binding->entry_values);
    if (binding->entry_values == NULL)
        return HB_OUT_OF_MEMORY(error, "a dictionary's entries");
    for (int64_t entry = 0; entry < view->n_entries && binding->entry_values != NULL; entry++)
        if (!value_of_cell(column_of(binding), hb_view_cell(view->entries, entry), false,
                           &binding->entry_values[entry]))
            hb_binding_release(binding);
    return HORNBEAM_OK;
}

static bool takes_codes(const hb_binding *binding)
{
    return binding->view.storage == HB_STORED_DICTIONARY &&
           column_of(binding)->kind == HORNBEAM_COLUMN_CODES;
}

hornbeam_status hb_binding_prepare(hb_binding *binding, int64_t n_rows, hornbeam_error *error)
{
    const hb_view *view = &binding->view;
    if (view->in_matrix || takes_codes(binding))
        return HORNBEAM_OK;
    HB_TRY(hb_refuse_rounded_levels(binding, n_rows, error));
    const hb_cell_kind wanted = wanted_kind(column_of(binding));
    if ((view->holds != wanted && wanted != HB_CELL_MISSING) || wanted == HB_CELL_VECTOR) {
        const int64_t row = hb_view_first_present(view, n_rows);
        double value;
        if (row >= 0)
            HB_TRY(read_cell(binding, row, &value, error));
    }
    const bool repays = view->storage == HB_STORED_DICTIONARY && view->n_entries <= n_rows;
    return repays ? convert_entries(binding, error) : HORNBEAM_OK;
}

static bool rounds_integers(const hb_binding *binding)
{
    return (column_of(binding)->flags & HORNBEAM_FLAG_INTEGERS_AS_FLOAT32) &&
           binding->view.in_matrix && hb_type_is_integer(binding->view.values.type);
}

bool hb_binding_copies(const hb_binding *binding)
{
    return hb_view_stores_numbers(&binding->view) && binding->view.missing == NULL &&
           hb_column_copies(column_of(binding), binding->view.in_matrix) &&
           !rounds_integers(binding);
}

static hornbeam_status read_dictionary(const hb_binding *binding, hb_rows rows, double *values,
                                       hornbeam_error *error)
{
    hb_view_read(&binding->view, rows, values);
    for (int64_t index = 0; index < rows.count; index++)
        if (values[index] >= 0)
            values[index] = binding->entry_values[(int64_t)values[index]];
        else
            HB_TRY(read_cell(binding, hb_row_at(rows, index), &values[index], error));
    return HORNBEAM_OK;
}

static void read_codes(const hb_view *view, hb_rows rows, double *values)
{
    hb_view_read(view, rows, values);
    for (int64_t index = 0; index < rows.count; index++)
        values[index] = values[index] >= 0 ? values[index] : NAN;
}

static void read_numbers(const hb_binding *binding, hb_rows rows, double *values)
{
    hb_view_read(&binding->view, rows, values);
    if (rounds_integers(binding))
        for (int64_t index = 0; index < rows.count; index++)
            values[index] = (float)values[index];
}

static void read_close_levels(const hb_view *view, const hb_levels *levels, hb_rows rows,
                              double *values)
{
    hb_view_read(view, rows, values);
    for (int64_t index = 0; index < rows.count; index++)
        values[index] = isnan(values[index])
                            ? NAN
                            : value_of_code(hb_levels_find_direct(levels, values[index]));
}

static void read_packed_levels(const hb_view *view, const hb_levels *levels, hb_rows rows,
                               double *values)
{
    for (int64_t index = 0; index < rows.count; index++) {
        const int64_t row = hb_row_at(rows, index);
        values[index] =
            view->missing != NULL && view->missing[row]
                ? NAN
                : value_of_code(hb_text_set_find(&levels->keys, hb_view_packed_text(view, row)));
    }
}

hornbeam_status hb_binding_read(const hb_binding *binding, hb_rows rows, double *values,
                                hornbeam_error *error)
{
    const hb_view *view = &binding->view;
    const hb_column *column = column_of(binding);
    const bool numbers = hb_view_stores_numbers(view);
    if (binding->entry_values != NULL)
        return read_dictionary(binding, rows, values, error);
    if (takes_codes(binding))
        read_codes(view, rows, values);
    else if (numbers && hb_column_copies(column, view->in_matrix))
        read_numbers(binding, rows, values);
    else if (numbers && column->levels != NULL && column->levels->direct != NULL)
        read_close_levels(view, column->levels, rows, values);
    else if (view->storage == HB_STORED_PACKED_STRINGS && column->levels != NULL &&
             column->levels->kind == HB_CELL_TEXT)
        read_packed_levels(view, column->levels, rows, values);
    else
        for (int64_t index = 0; index < rows.count; index++)
            HB_TRY(read_cell(binding, hb_row_at(rows, index), &values[index], error));
    return HORNBEAM_OK;
}
