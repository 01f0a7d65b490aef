/* Gathering four rows at a time. With a quarter of the stores, many more of the scattered loads
 * can be under way at once. */
#ifndef HB_CPU_TRAIN_GATHER_VECTOR_H
#define HB_CPU_TRAIN_GATHER_VECTOR_H

#include "cpu/train/kernels.h"

#include <immintrin.h>

HB_SHARED int64_t bits_of(const hb_gradient *gradient)
{
    int64_t bits = 0;
    memcpy(&bits, gradient, sizeof bits);
    return bits;
}

/* Two neighbouring tiles of four rows. */
HB_SHARED void gather_tile_pair(const uint8_t *const *rows, int tile, int64_t place,
                                hb_gathered *into)
{
    const __m128i *pairs[4];
    for (int step = 0; step < 4; step++)
        pairs[step] = (const __m128i *)rows[step] + tile / 2;
    const __m256i even_rows = _mm256_loadu2_m128i(pairs[2], pairs[0]);
    const __m256i odd_rows = _mm256_loadu2_m128i(pairs[3], pairs[1]);
    _mm256_storeu_si256((__m256i *)into->bins[tile][place],
                        _mm256_unpacklo_epi64(even_rows, odd_rows));
    _mm256_storeu_si256((__m256i *)into->bins[tile + 1][place],
                        _mm256_unpackhi_epi64(even_rows, odd_rows));
}

HB_SHARED void gather_four(hb_run run, int64_t next, int64_t stride, int n_tiles, int64_t place,
                           hb_gathered *into)
{
    const uint8_t *rows[4];
    int64_t gradients[4];
    for (int step = 0; step < 4; step++) {
        rows[step] = run.bins + run.rows[next + step] * stride;
        gradients[step] = bits_of(run.gradients + run.rows[next + step]);
    }
    const __m128i in_block =
        _mm_cvtepu16_epi32(_mm_loadl_epi64((const __m128i *)(run.rows + next)));
    _mm_storeu_si128((__m128i *)(into->row_numbers + place),
                     _mm_add_epi32(in_block, _mm_set1_epi32((int32_t)run.first_row)));
    _mm256_storeu_si256((__m256i *)(into->gradients + place),
                        _mm256_setr_epi64x(gradients[0], gradients[1], gradients[2], gradients[3]));
    if (n_tiles == 1)
        for (int step = 0; step < 4; step++)
            memcpy(into->bins[0][place + step], rows[step], HB_TILE_LANES);
    if (n_tiles > 1)
        gather_tile_pair(rows, 0, place, into);
    if (n_tiles > 2)
        gather_tile_pair(rows, 2, place, into);
}

static void gather(hb_run run, int64_t stride, int n_tiles, hb_gathered *into)
{
    const int64_t first = into->n_rows;
    int64_t next = 0;
    for (; next + 4 <= run.n_rows; next += 4)
        gather_four(run, next, stride, n_tiles, first + next, into);
    hb_finish_gather(run, next, stride, n_tiles, into);
}

#endif
