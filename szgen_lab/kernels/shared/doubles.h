/* Vectors of doubles. Each has half as many lanes as the 32-bit vectors, so they come in pairs. */
#include "simd.h"
#include <math.h>

enum { HALF = LANES / 2 };
typedef double doubles __attribute__((vector_size(VECTOR_BYTES)));
typedef int64_t longs __attribute__((vector_size(VECTOR_BYTES)));
typedef float half_floats __attribute__((vector_size(VECTOR_BYTES / 2)));
typedef int32_t half_ints __attribute__((vector_size(VECTOR_BYTES / 2)));

/* Adding one of these rounds to an integer and leaves it in the low bits of the sum. */
#define DOUBLE_ROUNDER 0x1.8p52
#define FLOAT_ROUNDER 0x1.8p23f
#define FLOAT_ROUNDER_BITS 0x4b400000u

/* Keeps GCC from fusing the product `v` into a later sum, which would skip a rounding that the decoder makes. */
#if VECTOR_BITS == 128 || (VECTOR_BITS == 512 && !defined(__AVX512F__))
#define ROUND_HERE(v) __asm__("" : "+m"(v))
#else
#define ROUND_HERE(v) __asm__("" : "+v"(v))
#endif

INLINE doubles magnitudes(doubles v) { return (doubles)((longs)v & INT64_MAX); }

INLINE doubles from_floats(half_floats v) {
#if VECTOR_BITS == 256
    return _mm256_cvtps_pd(v);
#else
    return __builtin_convertvector(v, doubles);
#endif
}

INLINE doubles from_ints(const int32_t *from) {
    half_ints v;
    memcpy(&v, from, sizeof v);
#if VECTOR_BITS == 256
    return _mm256_cvtepi32_pd((__m128i)v);
#else
    return __builtin_convertvector(v, doubles);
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
