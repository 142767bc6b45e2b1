/* Vectors of doubles. Each has half as many lanes as the 32-bit vectors, so they come in pairs. */
#include "simd.h"
#include <math.h>

enum { HALF = LANES / 2 };
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(VECTOR_BYTES)));
typedef float half_floats __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Adding one of these rounds to an integer and leaves it in the low bits of the sum. */
#define DOUBLE_ROUNDER 0x1.8p52
#define FLOAT_ROUNDER 0x1.8p23f
#define FLOAT_ROUNDER_BITS 0x4b400000u

/* Keeps GCC from fusing the product `v` into a later sum, which would skip a rounding that the decoder makes. */
#if VECTOR_BITS == 128
#define ROUND_HERE(v) __asm__("" : "+m"(v))
#else
#define ROUND_HERE(v) __asm__("" : "+v"(v))
#endif

INLINE doubles magnitudes(doubles v) { return (doubles)((longs)v & INT64_MAX); }

/* Bit j says whether lane j is at most `limit`, which NaN is not. */
INLINE uint32_t at_most(doubles v, double limit) {
#if VECTOR_BITS == 512
    return _mm512_cmp_pd_mask(v, _mm512_set1_pd(limit), _CMP_LE_OQ);
#elif VECTOR_BITS == 256
    return _mm256_movemask_pd((doubles)(v <= limit));
#else
    return (v[0] <= limit) | (v[1] <= limit) << 1;
#endif
}

INLINE doubles from_floats(half_floats v) {
#if VECTOR_BITS == 512
    return _mm512_cvtps_pd(v);
#elif VECTOR_BITS == 256
    return _mm256_cvtps_pd(v);
#else
    __asm__("" : "+m"(v)); /* so that no optimiser skips an earlier rounding to float */
    return __builtin_convertvector(v, doubles);
#endif
}

INLINE doubles from_ints(uints v, int half) {
#if VECTOR_BITS == 512
    return _mm512_cvtepi32_pd(half ? _mm512_extracti32x8_epi32((__m512i)v, 1) : _mm512_castsi512_si256((__m512i)v));
#elif VECTOR_BITS == 256
    return _mm256_cvtepi32_pd(half ? _mm256_extracti128_si256((__m256i)v, 1) : _mm256_castsi256_si128((__m256i)v));
#else
    return (doubles){(int32_t)v[2 * half], (int32_t)v[2 * half + 1]};
#endif
}

INLINE doubles load_doubles(const value_t *from) {
#if VALUE_BITS == 32
    half_floats v;
    memcpy(&v, from, sizeof v);
    return from_floats(v);
#else
    return (doubles)load(from);
#endif
}

/* What `v` becomes when it is stored as a value. */
INLINE doubles as_stored(doubles v) {
#if VALUE_BITS == 32
    return from_floats(__builtin_convertvector(v, half_floats));
#else
    ROUND_HERE(v);
    return v;
#endif
}

INLINE uints low_words(longs first, longs second) { return __builtin_shuffle((uints)first, (uints)second, LANE_INDEX * 2); }

INLINE uints to_floats(doubles first, doubles second) {
    half_floats low = __builtin_convertvector(first, half_floats), high = __builtin_convertvector(second, half_floats);
#if VECTOR_BITS == 512
    return (uints)_mm512_insertf32x8(_mm512_castps256_ps512(low), high, 1);
#elif VECTOR_BITS == 256
    return (uints)_mm256_set_m128(high, low);
#else
    return (uints)(floats){low[0], low[1], high[0], high[1]};
#endif
}
