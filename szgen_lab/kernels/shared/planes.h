/* Blocks of 32 unsigned values to bit planes: plane k is a word that holds bit k of each value. */
#include "simd.h"

enum { PLANES_OVERRUN = 32 };
typedef uint8_t block_bytes __attribute__((vector_size(32)));
typedef uint64_t block_quads __attribute__((vector_size(32)));
#pragma GCC diagnostic ignored "-Wpsabi"

/* Transposes each 64-bit lane as a matrix of 8 x 8 bits. */
INLINE block_quads transpose_bits(block_quads v) {
    block_quads t = (v ^ v >> 7) & 0x00aa00aa00aa00aaULL;
    v ^= t ^ t << 7;
    t = (v ^ v >> 14) & 0x0000cccc0000ccccULL;
    v ^= t ^ t << 14;
    t = (v ^ v >> 28) & 0x00000000f0f0f0f0ULL;
    return v ^ t ^ t << 28;
}

INLINE block_bytes byte_of_each(const uints *values, int shift) {
#if VECTOR_BITS == 512
    __m128i low = _mm512_cvtepi32_epi8((__m512i)(values[0] >> shift));
    return (block_bytes)_mm256_set_m128i(_mm512_cvtepi32_epi8((__m512i)(values[1] >> shift)), low);
#elif VECTOR_BITS == 256
    __m256i part[4];
    UNROLLED for (int k = 0; k < 4; k++) part[k] = (__m256i)(values[k] >> shift & 255);
    __m256i mixed = _mm256_packus_epi16(_mm256_packus_epi32(part[0], part[1]), _mm256_packus_epi32(part[2], part[3]));
    return (block_bytes)_mm256_permutevar8x32_epi32(mixed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
#else
    block_bytes bytes;
    for (int j = 0; j < BLOCK; j++) bytes[j] = (uint8_t)(values[j / LANES][j % LANES] >> shift);
    return bytes;
#endif
}

INLINE void write_eight_planes(uint8_t *out, block_bytes bytes) {
#if VECTOR_BITS > 128
    UNROLLED for (int bit = 7; bit >= 0; bit--, bytes += bytes) {
        uint32_t plane = _mm256_movemask_epi8((__m256i)bytes);
        memcpy(out + 4 * bit, &plane, 4);
        __asm__("" ::: "memory"); /* eight plain stores beat the gather into one vector that GCC would make */
    }
#else
    bytes = (block_bytes)transpose_bits((block_quads)bytes);
    for (int j = 0; j < 32; j++) out[j] = bytes[j % 4 * 8 + j / 4];
#endif
}

/* Works eight planes at a time, whatever the width, and so touches up to PLANES_OVERRUN bytes more. */
INLINE void write_planes(uint8_t *out, const uints *values, int width) {
    write_eight_planes(out, byte_of_each(values, 0));
    for (int shift = 8; shift < width; shift += 8) write_eight_planes(out + 4 * shift, byte_of_each(values, shift));
}

INLINE uints widened(const uint8_t *bytes) {
#if VECTOR_BITS == 512
    return (uints)_mm512_cvtepu8_epi32(_mm_loadu_si128((const __m128i *)bytes));
#elif VECTOR_BITS == 256
    return (uints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bytes));
#else
    return (uints){bytes[0], bytes[1], bytes[2], bytes[3]};
#endif
}
