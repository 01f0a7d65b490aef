/* Owned lists and sets of byte strings. A zeroed one is empty. */
#ifndef HB_BASE_TEXTS_H
#define HB_BASE_TEXTS_H

#include <stdbool.h>
#include <stdint.h>

/* Borrowed bytes, which may include NUL. */
typedef struct hb_text {
    const char *bytes;
    int64_t size;
} hb_text;

hb_text hb_text_of(const char *string);
/* Orders by unsigned bytes, which for UTF-8 is the order of code points. */
int hb_text_compare(hb_text left, hb_text right);

/* Each text is followed by a NUL, so that it also serves as a C string. */
typedef struct hb_texts {
    int64_t count;
    int64_t *ends; /* just past each text's NUL */
    char *bytes;
    int64_t ends_capacity;
    int64_t bytes_capacity;
} hb_texts;

static inline hb_text hb_texts_get(const hb_texts *texts, int64_t position)
{
    const int64_t start = position > 0 ? texts->ends[position - 1] : 0;
    return (hb_text){texts->bytes + start, texts->ends[position] - start - 1};
}

/* NULL when `position` is out of range. */
const char *hb_texts_string(const hb_texts *texts, int64_t position);

/* Those that return bool give false when memory runs out. The result can still be released. */
bool hb_texts_append(hb_texts *texts, hb_text text);
bool hb_texts_copy(const hb_texts *source, hb_texts *copy);
void hb_texts_release(hb_texts *texts);

/* Distinct texts, in the order in which they were added. */
typedef struct hb_text_set {
    hb_texts texts;
    uint32_t *slots; /* open addressing: a mark and a position plus one, or 0 when free */
    int64_t n_slots;
} hb_text_set;

/* The position of `text`, or -1. */
int64_t hb_text_set_find(const hb_text_set *set, hb_text text);
/* The position of `text`, which is added if it is new; -1 when memory runs out. */
int64_t hb_text_set_add(hb_text_set *set, hb_text text);
/* Makes room to find `count` texts, which spares adding them the cost of growing. */
bool hb_text_set_reserve(hb_text_set *set, int64_t count);
bool hb_text_set_copy(const hb_text_set *source, hb_text_set *copy);
void hb_text_set_release(hb_text_set *set);

#endif
