/* Partitioning sixteen rows at a time. The including file first defines store_chosen, which
 * stores those of sixteen rows that a mask picks, and may write anything after them. */
#ifndef HB_CPU_TRAIN_PARTITION_VECTOR_H
#define HB_CPU_TRAIN_PARTITION_VECTOR_H

#include "cpu/train/kernels.h"

#include <immintrin.h>

enum { ROWS_AT_ONCE = 16 };

/* Inserting the bytes one by one is quicker than a gather instruction. */
HB_SHARED __m128i gather_bins(const uint8_t *bins, const uint16_t *rows)
{
    typedef uint8_t bytes __attribute__((vector_size(ROWS_AT_ONCE)));
    bytes gathered = {0};
#pragma GCC unroll 16
    for (int index = 0; index < ROWS_AT_ONCE; index++)
        gathered[index] = bins[rows[index]];
    return (__m128i)gathered;
}

/* A mask of the bins that are in the set, given as its two halves. */
HB_SHARED unsigned members_of(__m128i low_half, __m128i high_half, __m128i bins)
{
    const __m128i place = _mm_and_si128(_mm_srli_epi16(bins, 3), _mm_set1_epi8(15));
    const __m128i byte = _mm_blendv_epi8(_mm_shuffle_epi8(low_half, place),
                                         _mm_shuffle_epi8(high_half, place), bins);
    const __m128i powers = _mm_set1_epi64x((int64_t)0x8040201008040201U);
    const __m128i bit = _mm_shuffle_epi8(powers, _mm_and_si128(bins, _mm_set1_epi8(7)));
    return (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_and_si128(byte, bit), bit));
}

/* Takes over as hb_finish_partition does. */
HB_SHARED int partition_from(uint16_t *rows, int64_t next, int n_rows, int64_t n_left,
                             const uint8_t *bins, const hb_bin_set *goes_left, uint16_t *spare)
{
    const __m128i low_half = _mm_loadu_si128((const __m128i *)goes_left->words);
    const __m128i high_half = _mm_loadu_si128((const __m128i *)goes_left->words + 1);
    for (; next + ROWS_AT_ONCE <= n_rows; next += ROWS_AT_ONCE) {
        const unsigned left = members_of(low_half, high_half, gather_bins(bins, rows + next));
        const __m256i some = _mm256_loadu_si256((const __m256i *)(rows + next));
        store_chosen(rows + n_left, some, left);
        store_chosen(spare + next - n_left, some, left ^ 0xffff);
        n_left += __builtin_popcount(left);
    }
    return hb_finish_partition(rows, (int)next, n_rows, (int)n_left, bins, goes_left, spare);
}

static inline int partition(uint16_t *rows, int n_rows, const uint8_t *bins,
                            const hb_bin_set *goes_left, uint16_t *spare)
{
    return partition_from(rows, 0, n_rows, 0, bins, goes_left, spare);
}

#endif
