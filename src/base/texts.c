#include "base/texts.h"

#include "base/bytes.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/random.h"

#include <string.h>

hb_text hb_text_of(const char *string)
{
    return (hb_text){string, (int64_t)strlen(string)};
}

int hb_text_compare(hb_text left, hb_text right)
{
    const int64_t shared = left.size < right.size ? left.size : right.size;
    const int order = memcmp(left.bytes, right.bytes, (size_t)shared);
    return order != 0 ? order : (left.size > right.size) - (left.size < right.size);
}

static int64_t bytes_used(const hb_texts *texts)
{
    return texts->count > 0 ? texts->ends[texts->count - 1] : 0;
}

const char *hb_texts_string(const hb_texts *texts, int64_t position)
{
    return position >= 0 && position < texts->count ? hb_texts_get(texts, position).bytes : NULL;
}

bool hb_texts_append(hb_texts *texts, hb_text text)
{
    const int64_t start = bytes_used(texts);
    const int64_t end = start + text.size + 1;
    if (!hb_reserve(&texts->ends, &texts->ends_capacity, texts->count + 1, sizeof *texts->ends) ||
        !hb_reserve(&texts->bytes, &texts->bytes_capacity, end, 1))
        return false;
    memcpy(texts->bytes + start, text.bytes, (size_t)text.size);
    texts->bytes[end - 1] = '\0';
    texts->ends[texts->count++] = end;
    return true;
}

bool hb_texts_copy(const hb_texts *source, hb_texts *copy)
{
    *copy = (hb_texts){0};
    if (source->count == 0)
        return true;
    copy->ends = hb_duplicate(source->ends, source->count, sizeof *source->ends);
    copy->bytes = hb_duplicate(source->bytes, bytes_used(source), 1);
    copy->count = copy->ends_capacity = source->count;
    copy->bytes_capacity = bytes_used(source);
    return copy->ends != NULL && copy->bytes != NULL;
}

void hb_texts_release(hb_texts *texts)
{
    hb_free(texts->ends);
    hb_free(texts->bytes);
    *texts = (hb_texts){0};
}

/* Most levels are short. Two words that may overlap hold all of one, which hashes and compares
 * without a loop or a call. */
enum { LONGEST_SHORT_TEXT = 16 };
enum { FEWEST_SLOTS = 16, SMALL_SET_SLOTS = 1 << 16 };

typedef struct short_text {
    uint64_t head, tail;
} short_text;

static inline short_text as_words(hb_text text)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    if (text.size >= 8)
        return (short_text){hb_load_64(bytes), hb_load_64(bytes + text.size - 8)};
    if (text.size >= 4)
        return (short_text){hb_load_32(bytes), hb_load_32(bytes + text.size - 4)};
    if (text.size == 0)
        return (short_text){0, 0};
    return (short_text){(uint64_t)bytes[0] << 8 | bytes[text.size / 2], bytes[text.size - 1]};
}

static inline uint64_t hash_of(hb_text text)
{
    if (text.size > LONGEST_SHORT_TEXT)
        return hb_hash(text.bytes, text.size);
    const short_text words = as_words(text);
    return hb_random_key(hb_random_key(words.head, (uint64_t)text.size) ^ words.tail, 0);
}

static inline bool are_equal(hb_text left, hb_text right)
{
    if (left.size != right.size)
        return false;
    if (left.size > LONGEST_SHORT_TEXT)
        return memcmp(left.bytes, right.bytes, (size_t)left.size) == 0;
    const short_text first = as_words(left), second = as_words(right);
    return ((first.head ^ second.head) | (first.tail ^ second.tail)) == 0;
}

/* The bits of a slot that its position does not need hold some of the hash. Most other texts are
 * then passed over unread, which in a large set saves two cache misses each. */
static inline uint32_t mark_of(const hb_text_set *set, uint64_t hash)
{
    return (uint32_t)(hash >> 32) & ~(uint32_t)(set->n_slots - 1);
}

static inline int64_t position_in(const hb_text_set *set, uint32_t slot)
{
    return (slot & (set->n_slots - 1)) - 1;
}

/* The slot that holds `text`, or the free one where it belongs. */
static inline uint32_t *slot_of(const hb_text_set *set, hb_text text, uint64_t hash)
{
    const uint64_t mask = (uint64_t)set->n_slots - 1;
    const uint32_t mark = mark_of(set, hash);
    for (uint64_t probe = hash;; probe++) {
        uint32_t *slot = &set->slots[probe & mask];
        if (*slot == 0 || ((*slot & ~mask) == mark &&
                           are_equal(hb_texts_get(&set->texts, position_in(set, *slot)), text)))
            return slot;
    }
}

int64_t hb_text_set_find(const hb_text_set *set, hb_text text)
{
    return set->n_slots > 0 ? position_in(set, *slot_of(set, text, hash_of(text))) : -1;
}

static bool resize_slots(hb_text_set *set, int64_t n_slots)
{
    uint32_t *slots = n_slots / 2 < INT32_MAX ? hb_allocate(n_slots, sizeof *slots) : NULL;
    if (slots == NULL)
        return false;
    hb_free(set->slots);
    set->slots = slots;
    set->n_slots = n_slots;
    for (int64_t position = 0; position < set->texts.count; position++) {
        const hb_text text = hb_texts_get(&set->texts, position);
        const uint64_t hash = hash_of(text);
        *slot_of(set, text, hash) = mark_of(set, hash) | (uint32_t)(position + 1);
    }
    return true;
}

/* A collision costs a mispredicted branch, so a set is kept sparser while that is cheap. */
static bool is_crowded(int64_t n_slots, int64_t n_texts)
{
    return (n_slots < SMALL_SET_SLOTS ? 8 : 2) * n_texts >= n_slots;
}

bool hb_text_set_reserve(hb_text_set *set, int64_t count)
{
    int64_t n_slots = set->n_slots > 0 ? set->n_slots : FEWEST_SLOTS;
    while (is_crowded(n_slots, count))
        n_slots *= 2;
    return n_slots == set->n_slots || resize_slots(set, n_slots);
}

int64_t hb_text_set_add(hb_text_set *set, hb_text text)
{
    if (is_crowded(set->n_slots, set->texts.count) && !hb_text_set_reserve(set, set->texts.count))
        return -1;
    const uint64_t hash = hash_of(text);
    uint32_t *slot = slot_of(set, text, hash);
    if (*slot == 0 && hb_texts_append(&set->texts, text))
        *slot = mark_of(set, hash) | (uint32_t)set->texts.count;
    return position_in(set, *slot);
}

bool hb_text_set_copy(const hb_text_set *source, hb_text_set *copy)
{
    *copy = (hb_text_set){0};
    if (source->texts.count == 0)
        return true;
    copy->slots = hb_duplicate(source->slots, source->n_slots, sizeof *source->slots);
    copy->n_slots = source->n_slots;
    return copy->slots != NULL && hb_texts_copy(&source->texts, &copy->texts);
}

void hb_text_set_release(hb_text_set *set)
{
    hb_texts_release(&set->texts);
    hb_free(set->slots);
    *set = (hb_text_set){0};
}
