#include "encode/documents.h"

#include "base/arithmetic.h"
#include "base/memory.h"
#include "encode/tokens.h"

enum { CHUNK_ROWS = 128 };

typedef struct chunk {
    uint16_t *terms; /* NULL if they are in the pool */
    int64_t first_pooled;
    int32_t starts[CHUNK_ROWS + 1];
    float scales[CHUNK_ROWS];
} chunk;

struct hb_documents {
    int n_owners;
    hb_rows rows;
    uint16_t *pool; /* the terms of rows that were put in: one array, so that it can be mapped */
    int64_t n_pooled;
    int64_t pool_capacity;
    chunk chunks[];
};

typedef struct tokenising {
    const hb_vocabulary *vocabulary;
    const hb_view *view;
    hb_documents *documents;
} tokenising;

/* A bit for each term drops repeats and sorts the rest. Bit 0 takes the unknown n-grams. */
static int32_t list_terms(const hb_vocabulary *vocabulary, hb_text text, uint16_t *terms)
{
    uint64_t found[HB_MAX_TERMS / 64 + 1];
    const int32_t n_words = vocabulary->count / 64 + 1;
    memset(found, 0, (size_t)n_words * sizeof *found);
    hb_tokeniser tokeniser;
    for (hb_tokeniser_start(&tokeniser, text); hb_tokeniser_next(&tokeniser);)
        for (int index = 0; index < tokeniser.n_keys; index++) {
            const uint16_t slot = *hb_vocabulary_slot(vocabulary, tokeniser.keys[index]);
            found[slot / 64] |= UINT64_C(1) << slot % 64;
        }
    found[0] &= ~UINT64_C(1);
    int32_t n_terms = 0;
    for (int32_t word = 0; word < n_words; word++)
        for (uint64_t bits = found[word]; bits != 0; bits &= bits - 1)
            terms[n_terms++] = (uint16_t)(64 * word + __builtin_ctzll(bits) - 1);
    return n_terms;
}

static float scale_of(const hb_vocabulary *vocabulary, const uint16_t *terms, int32_t n_terms)
{
    int64_t square = 0;
    for (int32_t index = 0; index < n_terms; index++)
        square += (int64_t)vocabulary->rarities[terms[index]] * vocabulary->rarities[terms[index]];
    return n_terms > 0 ? (float)(1 / sqrt((double)square)) : 0;
}

static hornbeam_status fill_chunk(void *context, hb_task task)
{
    const tokenising *job = context;
    chunk *filled = &job->documents->chunks[task.index];
    const hb_rows rows = hb_rows_slice(job->documents->rows, task.index * CHUNK_ROWS, CHUNK_ROWS);
    int64_t capacity = 0;
    for (int64_t index = 0; index < rows.count; index++) {
        const hb_cell cell = hb_view_cell(job->view, rows.first + index);
        const hb_text text = cell.kind == HB_CELL_TEXT ? cell.text : (hb_text){"", 0};
        /* No byte gives more than three n-grams. */
        const int64_t most = hb_min(job->vocabulary->count, 3 * text.size) + 1;
        if (!hb_reserve(&filled->terms, &capacity, filled->starts[index] + most, sizeof(uint16_t)))
            return HB_OUT_OF_MEMORY(task.error, "a text's terms");
        uint16_t *terms = filled->terms + filled->starts[index];
        const int32_t n_terms = list_terms(job->vocabulary, text, terms);
        filled->starts[index + 1] = filled->starts[index] + n_terms;
        filled->scales[index] =
            cell.kind == HB_CELL_TEXT ? scale_of(job->vocabulary, terms, n_terms) : NAN;
    }
    return HORNBEAM_OK;
}

static hb_documents *allocate_documents(int64_t first_row, int64_t n_rows)
{
    const int64_t n_chunks = hb_divide_up(n_rows, CHUNK_ROWS);
    hb_documents *documents = hb_allocate(1, sizeof *documents + (size_t)n_chunks * sizeof(chunk));
    if (documents != NULL)
        *documents = (hb_documents){.n_owners = 1, .rows = {first_row, n_rows, NULL}};
    return documents;
}

hornbeam_status hb_documents_create(const hb_vocabulary *vocabulary, const hb_view *view,
                                    int64_t first_row, int64_t n_rows, int n_threads,
                                    hb_cancel cancel, hb_documents **documents,
                                    hornbeam_error *error)
{
    *documents = allocate_documents(first_row, n_rows);
    if (*documents == NULL)
        return HB_OUT_OF_MEMORY(error, "a text's terms");
    tokenising job = {vocabulary, view, *documents};
    return hb_parallel_for(n_threads, cancel, hb_divide_up(n_rows, CHUNK_ROWS), fill_chunk, &job,
                           error);
}

hb_documents *hb_documents_allocate(int64_t n_rows)
{
    return allocate_documents(0, n_rows);
}

bool hb_documents_put(hb_documents *documents, int64_t row, hb_document document)
{
    chunk *filled = &documents->chunks[row / CHUNK_ROWS];
    int32_t *starts = filled->starts + row % CHUNK_ROWS;
    if (!hb_reserve(&documents->pool, &documents->pool_capacity,
                    documents->n_pooled + document.n_terms + 1, sizeof *documents->pool))
        return false;
    if (document.n_terms > 0)
        memcpy(documents->pool + documents->n_pooled, document.terms,
               (size_t)document.n_terms * sizeof *document.terms);
    filled->first_pooled = documents->n_pooled - starts[0];
    filled->scales[row % CHUNK_ROWS] = document.scale;
    starts[1] = starts[0] + document.n_terms;
    documents->n_pooled += document.n_terms;
    return true;
}

hornbeam_status hb_documents_restore(const hb_vocabulary *vocabulary, int64_t n_rows,
                                     hb_term_source next, void *context, hb_documents **documents,
                                     hornbeam_error *error)
{
    *documents = allocate_documents(0, n_rows);
    uint16_t *terms = hb_allocate(vocabulary->count, sizeof *terms);
    bool fits = *documents != NULL && terms != NULL;
    for (int64_t row = 0; fits && row < n_rows; row++) {
        const int32_t n_terms = next(context, vocabulary->count, terms);
        const hb_document document = {terms, (int32_t)hb_max(0, n_terms),
                                      n_terms >= 0 ? scale_of(vocabulary, terms, n_terms) : NAN};
        fits = hb_documents_put(*documents, row, document);
    }
    hb_free(terms);
    return fits ? HORNBEAM_OK : HB_OUT_OF_MEMORY(error, "a text's terms");
}

hb_documents *hb_documents_share(hb_documents *documents)
{
    documents->n_owners++;
    return documents;
}

void hb_documents_free(hb_documents *documents)
{
    if (documents == NULL || --documents->n_owners > 0)
        return;
    for (int64_t index = 0; index * CHUNK_ROWS < documents->rows.count; index++)
        hb_free(documents->chunks[index].terms);
    hb_free(documents->pool);
    hb_free(documents);
}

hb_document hb_documents_get(const hb_documents *documents, int64_t row)
{
    const uint64_t position = (uint64_t)(row - documents->rows.first);
    const chunk *held = &documents->chunks[position / CHUNK_ROWS];
    const int32_t *starts = held->starts + position % CHUNK_ROWS;
    const uint16_t *terms =
        held->terms != NULL ? held->terms : documents->pool + held->first_pooled;
    return (hb_document){terms + starts[0], starts[1] - starts[0],
                         held->scales[position % CHUNK_ROWS]};
}

double hb_document_score(hb_document document, const double *coefficients)
{
    double sum = 0;
    for (int32_t index = 0; index < document.n_terms; index++)
        sum += coefficients[document.terms[index]];
    return sum * document.scale;
}
