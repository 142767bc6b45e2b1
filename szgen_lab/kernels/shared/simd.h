/* Vectors of 32-bit lanes: 16 with AVX-512, 8 with AVX2, and 4 in portable GCC vector code. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifndef VECTOR_BITS
#if defined(__AVX512BW__) && defined(__AVX512DQ__) && defined(__AVX512VL__)
#define VECTOR_BITS 512
#elif defined(__AVX2__) && defined(__FMA__)
#define VECTOR_BITS 256
#else
#define VECTOR_BITS 128
#endif
#endif
#if VECTOR_BITS > 128
#include <immintrin.h>
#endif

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
enum { VECTOR_BYTES = VECTOR_BITS / 8, LANES = VECTOR_BITS / 32, BLOCK = 32, BLOCK_VECTORS = BLOCK / LANES };
typedef uint32_t uints __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES)));
typedef float floats __attribute__((vector_size(VECTOR_BYTES)));

#if VECTOR_BITS == 512
#define LANE_INDEX ((uints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15})
#elif VECTOR_BITS == 256
#define LANE_INDEX ((uints){0, 1, 2, 3, 4, 5, 6, 7})
#else
#define LANE_INDEX ((uints){0, 1, 2, 3})
#endif

INLINE int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }
INLINE int64_t most(int64_t a, int64_t b) { return a > b ? a : b; }
INLINE int bit_width(uint32_t bits) { return 63 - __builtin_clzll(2ULL * bits + 1); }
INLINE uints splat(uint32_t value) { return (uints){0} + value; }

INLINE uints load(const void *from) {
    uints v;
    memcpy(&v, from, sizeof v);
    return v;
}

INLINE void store(void *to, uints v) { memcpy(to, &v, sizeof v); }

/* Hardware prefetchers stop at each 4 KiB page. */
INLINE void prefetch_ahead(const void *from) { __builtin_prefetch((const void *)((uintptr_t)from + 2048)); }

/* Bit j is the top bit of lane j. */
INLINE uint32_t lane_bits(ints v) {
#if VECTOR_BITS == 512
    return _mm512_movepi32_mask((__m512i)v);
#elif VECTOR_BITS == 256
    return _mm256_movemask_ps((__m256)v);
#else
    return (v[0] < 0) | (v[1] < 0) << 1 | (v[2] < 0) << 2 | (v[3] < 0) << 3;
#endif
}

/* Each lane's predecessor: the last lane of `before`, then all but the last of `v`. */
INLINE uints predecessors(uints before, uints v) {
#if VECTOR_BITS == 256
    return (uints)_mm256_alignr_epi8((__m256i)v, _mm256_permute2x128_si256((__m256i)before, (__m256i)v, 0x21), 12);
#else
    return __builtin_shuffle(before, v, LANE_INDEX + (LANES - 1));
#endif
}

INLINE uints last_lane(uints v) { return __builtin_shuffle(v, splat(LANES - 1)); }

INLINE uints prefix_sums(uints v) {
#if VECTOR_BITS == 256
    v += (uints)_mm256_slli_si256((__m256i)v, 4);
    v += (uints)_mm256_slli_si256((__m256i)v, 8);
    __m256i totals = _mm256_shuffle_epi32((__m256i)v, 0xff);
    return v + (uints)_mm256_permute2x128_si256(totals, totals, 0x08);
#elif VECTOR_BITS == 512
    v += (uints)_mm512_slli_epi64((__m512i)v, 32);
    v += (uints)_mm512_maskz_shuffle_epi32(0xcccc, (__m512i)v, 0x55);
    v += (uints)_mm512_maskz_permutexvar_epi32(0xf0f0, (__m512i)((LANE_INDEX & 8) + 3), (__m512i)v);
    return v + (uints)_mm512_maskz_permutexvar_epi32(0xff00, (__m512i)splat(7), (__m512i)v);
#else
    UNROLLED for (int by = 1; by < LANES; by *= 2) v += __builtin_shuffle(splat(0), v, LANE_INDEX + (LANES - by));
    return v;
#endif
}

INLINE uint32_t or_of_lanes(uints v) {
#if VECTOR_BITS == 512
    return _mm512_reduce_or_epi32((__m512i)v);
#else
    UNROLLED for (int by = LANES / 2; by; by /= 2) v |= __builtin_shuffle(v, LANE_INDEX ^ by);
    return v[0];
#endif
}

static inline void *zeroed(int64_t bytes) {
    bytes = (bytes + 63) & ~63LL;
    void *memory = aligned_alloc(64, bytes);
    if (!memory) abort();
    return memset(memory, 0, bytes);
}
