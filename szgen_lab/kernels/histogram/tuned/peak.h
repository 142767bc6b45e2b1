/* Counts the 32 codes around the peak without an increment for each. A code becomes one set bit in one of
 * four byte vectors, and carry-save adders sum those bits, so that only every 16th vector is popcounted. */
#include "../../shared/simd.h"

enum { PEAK = 32, PEAK_BATCH = 16 * VECTOR_BYTES };

#if VECTOR_BITS > 128
typedef uint8_t bytes __attribute__((vector_size(VECTOR_BYTES)));
#if VECTOR_BITS == 512
#define ON_VECTORS(how, a, b) ((bytes)_mm512_##how((__m512i)(a), (__m512i)(b)))
INLINE uint64_t top_bits(bytes v) { return _mm512_movepi8_mask((__m512i)v); }
#else
#define ON_VECTORS(how, a, b) ((bytes)_mm256_##how((__m256i)(a), (__m256i)(b)))
INLINE uint64_t top_bits(bytes v) { return (uint32_t)_mm256_movemask_epi8((__m256i)v); }
#endif

/* Returns the carry. */
INLINE bytes add_bits(bytes *sum, bytes a, bytes b) {
    bytes before = *sum, odd = a ^ b;
    *sum = before ^ odd;
    return a ^ ((a ^ before) & odd);
}

INLINE void count_bits(bytes v, int weight, uint32_t *counts) {
    UNROLLED for (int bit = 7; bit >= 0; bit--, v += v) counts[bit] += weight * __builtin_popcountll(top_bits(v));
}

/* Takes whole batches, until more than one code in 16 lies outside the peak. Returns how many codes it took. */
static int64_t count_peak(const uint16_t *codes, int64_t n, uint16_t start, uint32_t *singles) {
    /* A shuffle gives 0 for an index of 128 or more, so only 120 to 127 find a bit. */
    const bytes bit_of = (bytes)(((LANE_INDEX % 4 == 2) & 0x08040201) | (ints)((uints)(LANE_INDEX % 4 == 3) & 0x80402010));
    const bytes to_table = (bytes){0} + 120;
    bytes sums[PEAK / 8][4] = {0}, places[16];
    int64_t i = 0, strays = 0;
    for (; i + PEAK_BATCH <= n && 16 * strays <= i; i += PEAK_BATCH) {
        uint64_t outside[16];
        uint32_t with_strays = 0;
        const uints first = splat(start * 0x10001u);
        UNROLLED for (int k = 0; k < 16; k++) {
            const uint16_t *from = codes + i + k * VECTOR_BYTES;
            places[k] = ON_VECTORS(packs_epi16, ON_VECTORS(sub_epi16, load(from), first),
                                   ON_VECTORS(sub_epi16, load(from + 2 * LANES), first));
            outside[k] = top_bits(ON_VECTORS(adds_epu8, places[k], (bytes){0} + (128 - PEAK)));
            with_strays |= (outside[k] != 0) << k;
        }
        for (int eighth = 0; eighth < PEAK / 8; eighth++) {
            for (int at = 0; at < PEAK_BATCH / 4; at += 32) prefetch_ahead(codes + i + PEAK_BATCH / 2 + eighth * PEAK_BATCH / 4 + at);
            bytes carries[16];
            UNROLLED for (int k = 0; k < 16; k++)
                carries[k] = ON_VECTORS(shuffle_epi8, bit_of, ON_VECTORS(adds_epu8, places[k] - (uint8_t)(8 * eighth), to_table));
            UNROLLED for (int level = 0; level < 4; level++)
                UNROLLED for (int k = 0; k < 8 >> level; k++)
                    carries[k] = add_bits(&sums[eighth][level], carries[2 * k], carries[2 * k + 1]);
            count_bits(carries[0], 16, singles + start + 8 * eighth);
        }
        for (; with_strays; with_strays &= with_strays - 1) {
            int k = __builtin_ctz(with_strays);
            for (uint64_t lanes = outside[k]; lanes; lanes &= lanes - 1, strays++) {
                int j = __builtin_ctzll(lanes); /* packing interleaves its two vectors by eights */
                singles[codes[i + k * VECTOR_BYTES + (j & 8) / 4 * LANES + j / 16 * 8 + j % 8]]++;
            }
        }
    }
    for (int eighth = 0; eighth < PEAK / 8; eighth++)
        for (int level = 0; level < 4; level++) count_bits(sums[eighth][level], 1 << level, singles + start + 8 * eighth);
    return i;
}
#else
INLINE int64_t count_peak(const uint16_t *codes, int64_t n, uint16_t start, uint32_t *singles) {
    (void)codes, (void)n, (void)start, (void)singles;
    return 0;
}
#endif
