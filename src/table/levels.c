#include "table/levels.h"

#include "base/bytes.h"
#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

hb_levels *hb_levels_create(void)
{
    return hb_allocate(1, sizeof(hb_levels));
}

hb_levels *hb_levels_copy(const hb_levels *source)
{
    hb_levels *copy = hb_levels_create();
    if (copy == NULL)
        return NULL;
    copy->kind = source->kind;
    if (hb_text_set_copy(&source->keys, &copy->keys) && hb_levels_index(copy))
        return copy;
    hb_levels_free(copy);
    return NULL;
}

void hb_levels_free(hb_levels *levels)
{
    if (levels == NULL)
        return;
    hb_text_set_release(&levels->keys);
    hb_free(levels->direct);
    hb_free(levels);
}

static hb_text key_of(hb_cell cell, char buffer[HB_NUMBER_KEY_SIZE])
{
    if (cell.kind == HB_CELL_TEXT)
        return cell.text;
    /* Adding zero turns -0 into 0. */
    hb_store_double(buffer, cell.number.rounded + 0.0);
    hb_store_double(buffer + 8, cell.number.rest + 0.0);
    return (hb_text){buffer, HB_NUMBER_KEY_SIZE};
}

static hb_number number_of(hb_text key)
{
    return (hb_number){hb_load_double(key.bytes), hb_load_double(key.bytes + 8)};
}

hb_cell hb_level_of_key(hb_cell_kind kind, hb_text key)
{
    return kind == HB_CELL_TEXT ? (hb_cell){.kind = kind, .text = key}
                                : hb_cell_of_number(kind, number_of(key));
}

void hb_levels_write(const hb_levels *levels, hb_writer *writer)
{
    const int64_t count = levels != NULL ? hb_levels_count(levels) : 0;
    hb_put_count(writer, count);
    for (int64_t code = 0; code < count; code++)
        hb_put_text(writer, hb_texts_get(&levels->keys.texts, code));
}

hb_cell hb_take_level(hb_cursor *cursor, hb_cell_kind kind)
{
    const hb_text key = hb_take_text(cursor);
    hb_expect(cursor, kind == HB_CELL_TEXT || key.size == HB_NUMBER_KEY_SIZE);
    return cursor->broken ? (hb_cell){.kind = HB_CELL_MISSING} : hb_level_of_key(kind, key);
}

int64_t hb_levels_add(hb_levels *levels, hb_cell cell)
{
    char buffer[HB_NUMBER_KEY_SIZE];
    levels->kind = cell.kind;
    return hb_text_set_add(&levels->keys, key_of(cell, buffer));
}

int64_t hb_levels_find(const hb_levels *levels, hb_cell cell)
{
    if (levels->direct != NULL)
        return hb_levels_find_direct(levels, cell.number.rounded);
    char buffer[HB_NUMBER_KEY_SIZE];
    return hb_text_set_find(&levels->keys, key_of(cell, buffer));
}

static int compare_texts(const void *left, const void *right)
{
    return hb_text_compare(*(const hb_text *)left, *(const hb_text *)right);
}

static int compare_numbers(const void *left, const void *right)
{
    const hb_number first = number_of(*(const hb_text *)left);
    const hb_number second = number_of(*(const hb_text *)right);
    if (first.rounded != second.rounded)
        return first.rounded < second.rounded ? -1 : 1;
    return (first.rest > second.rest) - (first.rest < second.rest);
}

bool hb_levels_sort(hb_levels *levels)
{
    const int64_t count = hb_levels_count(levels);
    hb_text *keys = hb_allocate(count, sizeof *keys);
    if (keys == NULL)
        return false;
    for (int64_t code = 0; code < count; code++)
        keys[code] = hb_texts_get(&levels->keys.texts, code);
    qsort(keys, (size_t)count, sizeof *keys,
          levels->kind == HB_CELL_TEXT ? compare_texts : compare_numbers);
    hb_text_set sorted = {0};
    bool fits = hb_text_set_reserve(&sorted, count);
    for (int64_t code = 0; code < count && fits; code++)
        fits = hb_text_set_add(&sorted, keys[code]) >= 0;
    hb_free(keys);
    hb_text_set_release(&levels->keys);
    levels->keys = sorted;
    return fits;
}

bool hb_levels_index(hb_levels *levels)
{
    const int64_t count = hb_levels_count(levels);
    if (levels->kind != HB_CELL_NUMBER || count == 0)
        return true;
    double lowest = INFINITY, highest = -INFINITY;
    for (int64_t code = 0; code < count; code++) {
        const double number = number_of(hb_texts_get(&levels->keys.texts, code)).rounded;
        if (number != floor(number) || fabs(number) >= HB_EXACT_INTEGERS)
            return true;
        lowest = fmin(lowest, number);
        highest = fmax(highest, number);
    }
    if (highest - lowest > 16 * (double)count)
        return true;
    levels->lowest = lowest;
    levels->n_direct = (int64_t)(highest - lowest) + 1;
    levels->direct = hb_allocate(levels->n_direct, sizeof *levels->direct);
    if (levels->direct == NULL)
        return false;
    for (int64_t slot = 0; slot < levels->n_direct; slot++)
        levels->direct[slot] = -1;
    for (int64_t code = 0; code < count; code++) {
        const double number = number_of(hb_texts_get(&levels->keys.texts, code)).rounded;
        levels->direct[(int64_t)(number - lowest)] = (int32_t)code;
    }
    return true;
}
