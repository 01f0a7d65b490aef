#include "cpu/train/gather_vector.h"

#include <immintrin.h>

enum { WIDTH = 16 };
typedef int32_t ints __attribute__((vector_size(64)));
typedef float floats __attribute__((vector_size(64)));
typedef __m512i running_cells;

HB_SHARED void next_sums(running_cells *sum, const hb_packed *cells, ints *low, ints *high)
{
    const ints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    const __m512i first = _mm512_add_epi64(*sum, _mm512_loadu_si512(cells));
    *sum = _mm512_add_epi64(first, _mm512_loadu_si512(cells + HB_TILE_LANES));
    *low = (ints)_mm512_permutex2var_epi32(first, (__m512i)even, *sum);
    *high = (ints)_mm512_permutex2var_epi32(first, (__m512i)(even + 1), *sum);
}

HB_SHARED floats larger(floats a, floats b)
{
    return _mm512_max_ps(a, b);
}

HB_SHARED floats smaller(floats a, floats b)
{
    return _mm512_min_ps(a, b);
}

HB_SHARED ints choose_ints(floats a, floats b, ints if_greater, ints otherwise)
{
    return (ints)_mm512_mask_mov_epi32((__m512i)otherwise, _mm512_cmp_ps_mask(a, b, _CMP_GT_OQ),
                                       (__m512i)if_greater);
}

/* -1 where either side is below the minimum. */
HB_SHARED floats unless_below(floats merit, ints left, ints right, int32_t minimum)
{
    const __m512i least = _mm512_min_epi32((__m512i)left, (__m512i)right);
    return _mm512_mask_mov_ps(_mm512_set1_ps(-1),
                              _mm512_cmpge_epi32_mask(least, _mm512_set1_epi32(minimum)), merit);
}

HB_SHARED floats one_bin_back(floats before, floats now)
{
    return (floats)_mm512_alignr_epi32((__m512i)now, (__m512i)before, HB_TILE_LANES);
}

HB_SHARED floats if_positive(floats test, floats value)
{
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(test, _mm512_setzero_ps(), _CMP_GT_OQ), value);
}

#define even_elements(first, second) _mm512_shuffle_ps(first, second, 0x88)
#define odd_elements(first, second) _mm512_shuffle_ps(first, second, 0xdd)

typedef uint64_t longs __attribute__((vector_size(64)));

HB_SHARED longs multiply_low_halves(longs a, longs b)
{
    return (longs)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

#include "cpu/train/inference_vector.h"

/* Compressing into a register and then storing is much faster than a compressing store on AMD. */
HB_SHARED void store_chosen(uint16_t *place, __m256i rows, unsigned mask)
{
    const __m512i wide = _mm512_cvtepu16_epi32(rows);
    const __m512i chosen = _mm512_mask_compress_epi32(wide, (__mmask16)mask, wide);
    _mm256_storeu_si256((__m256i *)place, _mm512_cvtepi32_epi16(chosen));
}

#include "cpu/train/partition_vector.h"

const hb_training_kernels hb_training_avx512 = {gather,      scan_tile, add_gains,
                                                add_moments, sum_cuts,  partition};
const hb_training_kernels hb_training_avx512vbmi = {
    gather, scan_tile, add_gains, add_moments, sum_cuts, hb_partition_avx512vbmi};
