/* Partitioning with VBMI2. Where a node's rows lie close together, it is quicker to test every row
 * of their span, 64 at a time, and then to look 32 up at once in a window on those bits. */
#include "cpu/train/kernels.h"

#include <immintrin.h>

HB_SHARED void store_chosen(uint16_t *place, __m256i rows, unsigned mask)
{
    _mm256_storeu_si256((__m256i *)place, _mm256_mask_compress_epi16(rows, (__mmask16)mask, rows));
}

#include "cpu/train/partition_vector.h"

enum { LOOKED_UP = 32, WINDOW_ROWS = 1024, MOST_SPAN_PER_ROW = 16, FETCHED_AHEAD = 2048 };

/* A bit for each of a block's rows from `first` on, and then a window's worth of zeros. */
typedef struct tested_span {
    uint64_t words[(HB_MAX_BLOCK_ROWS + WINDOW_ROWS) / 64];
    int64_t first, length;
} tested_span;

static void test_span(const uint8_t *bins, const hb_bin_set *set, tested_span *span)
{
    const __m512i bytes = _mm512_broadcast_i64x4(_mm256_loadu_si256((const __m256i *)set->words));
    const __m512i powers = _mm512_set1_epi64((int64_t)0x8040201008040201U);
    const int64_t length = span->length;
    uint64_t *word = span->words;
    bins += span->first;
    for (int64_t place = 0; place < length; place += 64) {
        __builtin_prefetch(bins + hb_min(place + FETCHED_AHEAD, length), 0, 2);
        const __mmask64 inside = _bzhi_u64(UINT64_MAX, (unsigned)hb_min(length - place, 64));
        const __m512i some = _mm512_maskz_loadu_epi8(inside, bins + place);
        /* Both tables repeat, so the indices' higher bits do not matter. */
        *word++ = _mm512_test_epi8_mask(_mm512_permutexvar_epi8(_mm512_srli_epi16(some, 3), bytes),
                                        _mm512_permutexvar_epi8(some, powers));
    }
    memset(word, 0, WINDOW_ROWS / 8);
}

/* False unless the rows all lie in the span, and in the window that starts near `first_row`. */
HB_SHARED bool look_up(const tested_span *span, int64_t first_row, __m512i rows, __mmask32 *left)
{
    const int64_t start = (first_row - span->first) & -64;
    const __m512i places =
        _mm512_sub_epi16(rows, _mm512_set1_epi16((int16_t)(span->first + start)));
    const __m512i width = _mm512_set1_epi16((int16_t)hb_min(span->length - start, WINDOW_ROWS));
    if ((uint64_t)start >= (uint64_t)span->length || _mm512_cmpge_epu16_mask(places, width) != 0)
        return false;
    const uint64_t *window = span->words + start / 64;
    const __m512i words = _mm512_permutex2var_epi16(
        _mm512_loadu_si512(window), _mm512_srli_epi16(places, 4), _mm512_loadu_si512(window + 8));
    *left = _mm512_test_epi16_mask(_mm512_shrdv_epi16(words, words, places), _mm512_set1_epi16(1));
    return true;
}

int hb_partition_avx512vbmi(uint16_t *rows, int n_rows, const uint8_t *bins,
                            const hb_bin_set *goes_left, uint16_t *spare)
{
    tested_span span;
    span.first = rows[0];
    span.length = rows[n_rows - 1] + 1 - span.first;
    if (n_rows < LOOKED_UP || span.length <= 0 || span.length > (int64_t)n_rows * MOST_SPAN_PER_ROW)
        return partition(rows, n_rows, bins, goes_left, spare);
    test_span(bins, goes_left, &span);
    int64_t next = 0, n_left = 0;
    for (; next + LOOKED_UP <= n_rows; next += LOOKED_UP) {
        const __m512i some = _mm512_loadu_si512(rows + next);
        __mmask32 left = 0;
        if (!look_up(&span, rows[next], some, &left))
            break;
        _mm512_storeu_si512(rows + n_left, _mm512_mask_compress_epi16(some, left, some));
        _mm512_storeu_si512(spare + next - n_left, _mm512_mask_compress_epi16(some, ~left, some));
        n_left += __builtin_popcount(left);
    }
    return partition_from(rows, next, n_rows, n_left, bins, goes_left, spare);
}
