/* The n-grams that a text column knows. A term is an n-gram's position among them. */
#ifndef HB_TABLE_VOCABULARY_H
#define HB_TABLE_VOCABULARY_H

#include <stdbool.h>
#include <stdint.h>

enum { HB_MAX_TERMS = 1 << 15 };

typedef struct hb_vocabulary {
    int32_t count;
    uint32_t *keys;     /* each n-gram's hash */
    uint16_t *rarities; /* each one's weight in a TF-IDF vector, from 1 */
    uint16_t *slots;    /* open addressing: a term plus one, or 0 when free */
    uint32_t mask;
} hb_vocabulary;

/* An empty one, with room for up to HB_MAX_TERMS. NULL when memory runs out. */
hb_vocabulary *hb_vocabulary_create(int32_t capacity);
hb_vocabulary *hb_vocabulary_copy(const hb_vocabulary *source);
void hb_vocabulary_free(hb_vocabulary *vocabulary);

/* False if the key is there already. */
bool hb_vocabulary_add(hb_vocabulary *vocabulary, uint32_t key, uint16_t rarity);

/* The slot that holds `key`, or the free one where it belongs. */
static inline uint16_t *hb_vocabulary_slot(const hb_vocabulary *vocabulary, uint32_t key)
{
    for (uint32_t probe = key >> 1;; probe++) {
        uint16_t *slot = &vocabulary->slots[probe & vocabulary->mask];
        if (*slot == 0 || vocabulary->keys[*slot - 1] == key)
            return slot;
    }
}

#endif
