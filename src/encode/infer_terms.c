/* A text column's vocabulary: the n-grams that the most rows hold. */
#include "encode/learn.h"

#include "base/memory.h"
#include "base/radix.h"
#include "base/random.h"
#include "encode/tokens.h"

enum {
    SAMPLE_BYTES = 16 << 20,
    ROWS_AT_ONCE = 256,
    FEWEST_ROWS_OF_TERM = 2,
    /* The linear score does most of the work. Single terms let trees add interactions, but on few
     * rows they are mostly chances to fit noise. */
    MOST_TERM_FEATURES = 128,
    ROWS_PER_TERM_FEATURE = 64,
    FEWEST_TERM_FEATURES = 8
};

typedef struct tally {
    uint32_t key;
    int32_t n_rows; /* 0 in a free slot */
    int32_t last_row;
} tally;

typedef struct census {
    const hornbeam_table *table; /* the piece that is being read */
    hb_view view;
    int64_t n_bytes;
    int64_t n_offered;
    int32_t n_rows;
    tally *slots;
    int64_t n_slots;
    int64_t n_keys;
} census;

static tally *slot_of(const census *all, uint32_t key)
{
    for (uint64_t probe = key >> 1;; probe++) {
        tally *slot = &all->slots[probe & (uint64_t)(all->n_slots - 1)];
        if (slot->n_rows == 0 || slot->key == key)
            return slot;
    }
}

static bool grow_slots(census *all)
{
    const census old = *all;
    all->n_slots = hb_max(4 * old.n_slots, (int64_t)16 * HB_KEYS_AT_ONCE);
    all->slots = hb_allocate(all->n_slots, sizeof *all->slots);
    for (int64_t slot = 0; all->slots != NULL && slot < old.n_slots; slot++)
        if (old.slots[slot].n_rows > 0)
            *slot_of(all, old.slots[slot].key) = old.slots[slot];
    hb_free(old.slots);
    return all->slots != NULL;
}

static bool count_text(census *all, hb_text text)
{
    all->n_rows++;
    hb_tokeniser tokeniser;
    for (hb_tokeniser_start(&tokeniser, text); hb_tokeniser_next(&tokeniser);) {
        if (2 * all->n_keys >= all->n_slots && !grow_slots(all))
            return false;
        for (int index = 0; index < tokeniser.n_keys; index++) {
            tally *slot = slot_of(all, tokeniser.keys[index]);
            all->n_keys += slot->n_rows == 0;
            *slot = (tally){tokeniser.keys[index], slot->n_rows + (slot->last_row != all->n_rows),
                            all->n_rows};
        }
    }
    return true;
}

static hornbeam_status count_rows(void *context, hb_task task)
{
    census *all = context;
    const double sampled_share = SAMPLE_BYTES / (double)hb_max(1, all->n_bytes);
    const int64_t end = hb_min((task.index + 1) * ROWS_AT_ONCE, all->table->n_rows);
    for (int64_t row = task.index * ROWS_AT_ONCE; row < end; row++) {
        const hb_cell cell = hb_view_cell(&all->view, row);
        if (cell.kind == HB_CELL_TEXT && hb_row_counts(all->table, row) &&
            hb_random_share(0, (uint64_t)all->n_offered++) < sampled_share &&
            !count_text(all, cell.text))
            return HB_OUT_OF_MEMORY(task.error, "a text's vocabulary");
    }
    return HORNBEAM_OK;
}

static void count_bytes(void *state, const hornbeam_table *piece, const hb_view *view)
{
    census *all = state;
    for (int64_t row = 0; row < piece->n_rows; row++) {
        const hb_cell cell = hb_view_cell(view, row);
        all->n_bytes += cell.kind == HB_CELL_TEXT && hb_row_counts(piece, row) ? cell.text.size : 0;
    }
}

static hornbeam_status count_terms(void *state, const hornbeam_table *piece, const hb_view *view,
                                   hb_cancel cancel, hornbeam_error *error)
{
    census *all = state;
    all->table = piece;
    all->view = *view;
    return hb_parallel_for(1, cancel, hb_divide_up(piece->n_rows, ROWS_AT_ONCE), count_rows, all,
                           error);
}

/* The smoothed inverse document frequency, in sixteenths. Parts of words outnumber words, and
 * count half. */
static uint16_t rarity_of(const census *all, uint32_t key)
{
    const double rarity = 1 + hb_log((1.0 + all->n_rows) / (1.0 + slot_of(all, key)->n_rows));
    return (uint16_t)(rarity * (hb_is_part_of_word(key) ? 8 : 16));
}

static hb_vocabulary *commonest_terms(const census *all)
{
    uint64_t *order = hb_allocate(2 * all->n_keys, sizeof *order);
    if (order == NULL)
        return NULL;
    int64_t n_common = 0;
    for (int64_t slot = 0; slot < all->n_slots; slot++)
        if (all->slots[slot].n_rows >= FEWEST_ROWS_OF_TERM)
            order[n_common++] =
                (uint64_t)(all->n_rows - all->slots[slot].n_rows) << 32 | all->slots[slot].key;
    hb_radix_sort(order, order + all->n_keys, n_common);
    const int32_t n_terms = (int32_t)hb_min(n_common, HB_MAX_TERMS);
    hb_vocabulary *vocabulary = hb_vocabulary_create(n_terms);
    for (int32_t term = 0; vocabulary != NULL && term < n_terms; term++)
        hb_vocabulary_add(vocabulary, (uint32_t)order[term], rarity_of(all, (uint32_t)order[term]));
    hb_free(order);
    return vocabulary;
}

static hornbeam_status add_term_features(const census *all, int32_t column, hb_schema *schema,
                                         hornbeam_error *error)
{
    const hb_vocabulary *vocabulary = hb_schema_column(schema, column)->vocabulary;
    int64_t n_left = hb_min(MOST_TERM_FEATURES,
                            hb_max(FEWEST_TERM_FEATURES, all->n_rows / ROWS_PER_TERM_FEATURE));
    for (int32_t term = 0; term < vocabulary->count && n_left > 0; term++) {
        const uint32_t key = vocabulary->keys[term];
        if (hb_is_part_of_word(key) || slot_of(all, key)->n_rows == all->n_rows)
            continue;
        const double number = term;
        HB_TRY(hb_schema_add_feature_of(schema, HB_FEATURE_TERM, column, &number, 1, error));
        n_left--;
    }
    return HORNBEAM_OK;
}

static hornbeam_status choose_terms(void *state, int32_t column, const hb_schema_request *request,
                                    hb_schema *schema, hornbeam_error *error)
{
    (void)request;
    hb_schema_column(schema, column)->vocabulary = commonest_terms(state);
    if (hb_schema_column(schema, column)->vocabulary == NULL)
        return HB_OUT_OF_MEMORY(error, "a text's vocabulary");
    return add_term_features(state, column, schema, error);
}

static void *create_census(const hb_column *column)
{
    (void)column;
    return hb_allocate(1, sizeof(census));
}

static void free_census(void *state)
{
    hb_free(((census *)state)->slots);
    hb_free(state);
}

const hb_learner hb_term_learner = {create_census, count_bytes, count_terms, choose_terms,
                                    free_census};
