/* Blocks of 32 signed values, side by side at one width. Every eight of them fill whole bytes, and
 * up to a width of 16 they go in and out by shifts alone, with no branch on the width. */
#include "simd.h"

enum { NARROW = 16 }; /* packing and unpacking touch up to 32 bytes past a block */
typedef uint16_t packed_shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t packed_quads __attribute__((vector_size(VECTOR_BYTES)));

/* Or these over a block, and bit_width gives its width in two's complement. */
INLINE uints sign_changes(uints v) { return v ^ (v + v); }

#if VECTOR_BITS > 128
#if VECTOR_BITS == 512
#define SHIFTED(how, v, by) _mm512_##how((__m512i)(v), (__m512i)(by))
#define SIXTEEN_BYTES(v, k) _mm512_extracti32x4_epi32((__m512i)(v), k)
#else
#define SHIFTED(how, v, by) _mm256_##how((__m256i)(v), (__m256i)(by))
#define SIXTEEN_BYTES(v, k) _mm256_extracti128_si256((__m256i)(v), k)
#endif

/* Masks and shift counts for one width. The instructions give 0 for a shift by a whole lane; C does not. */
typedef struct { uints first, second, pair_shift, quad_shift, lower, raise; } packer;
typedef struct { uints sources, to_top, to_bottom; } unpacker;

static inline void prepare_packers(packer *by_width) {
    for (uint32_t w = 0; w <= NARROW; w++) {
        uints low_word = (uints)(LANE_INDEX % 2 == 0), upper = (uints)(LANE_INDEX % 4 >= 2), mask = splat((1u << w) - 1);
        by_width[w] = (packer){mask, mask << w, splat(16 - w), low_word & 2 * w, low_word & upper & (64 - 4 * w),
                               low_word & ((upper & 64) | (~upper & 4 * w))};
    }
}

static inline void prepare_unpackers(unpacker *by_width) {
    for (uint32_t w = 0; w <= NARROW; w++) {
        uints bit = LANE_INDEX * w;
#if VECTOR_BITS == 512
        by_width[w] = (unpacker){bit / 16 * 0x10001 + 0x10000, 32 - w - bit % 16, splat(32 - w)};
#else
        by_width[w] = (unpacker){bit / 8 * 0x01010101 + 0x03020100, 32 - w - bit % 8, splat(32 - w)};
#endif
    }
}

/* Neighbours merge three times: into pairs, fours and eights. */
INLINE void pack_narrow(uint8_t *out, const uints *values, int64_t width, const packer *by_width) {
    const packer *by = by_width + width;
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k += 2, out += width * LANES / 4) {
        uints v = (uints)__builtin_shuffle((packed_shorts)values[k], (packed_shorts)values[k + 1],
                                           (packed_shorts)(LANE_INDEX * 0x40004 + 0x20000));
        packed_quads q = (packed_quads)((v & by->first) | ((uints)SHIFTED(srlv_epi32, v, by->pair_shift) & by->second));
        q = (q & 0xffffffff) | (packed_quads)SHIFTED(sllv_epi64, q >> 32, by->quad_shift);
        uints swapped = __builtin_shuffle((uints)q, LANE_INDEX ^ 2);
        v = (uints)(SHIFTED(srlv_epi64, q, by->lower) | SHIFTED(sllv_epi64, swapped, by->raise));
        _mm_storeu_si128((__m128i *)out, SIXTEEN_BYTES(v, 0));
        _mm_storeu_si128((__m128i *)(out + width), SIXTEEN_BYTES(v, 1));
#if VECTOR_BITS == 512
        _mm_storeu_si128((__m128i *)(out + 2 * width), SIXTEEN_BYTES(v, 2));
        _mm_storeu_si128((__m128i *)(out + 3 * width), SIXTEEN_BYTES(v, 3));
#endif
    }
}

INLINE void unpack_narrow(const uint8_t *in, uints *values, int64_t width, const unpacker *by_width) {
    const unpacker *by = by_width + width;
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++, in += width * LANES / 8) {
#if VECTOR_BITS == 512
        __m512i v = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)in));
        v = _mm512_permutexvar_epi16((__m512i)by->sources, v);
#else
        __m256i v = _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)in));
        v = _mm256_shuffle_epi8(v, (__m256i)by->sources);
#endif
        values[k] = (uints)SHIFTED(srav_epi32, SHIFTED(sllv_epi32, v, by->to_top), by->to_bottom);
    }
}
#else
typedef char packer, unpacker;
static inline void prepare_packers(packer *by_width) { memset(by_width, 0, NARROW + 1); }
static inline void prepare_unpackers(unpacker *by_width) { memset(by_width, 0, NARROW + 1); }

INLINE void pack_narrow(uint8_t *out, const uints *values, int64_t width, const packer *by_width) {
    (void)by_width;
    for (int first = 0; first < BLOCK; first += 8, out += width) {
        unsigned __int128 eight = 0;
        UNROLLED for (int j = first + 7; j >= first; j--)
            eight = eight << width | (values[j / LANES][j % LANES] & ((1u << width) - 1));
        memcpy(out, &eight, 16);
    }
}

INLINE void unpack_narrow(const uint8_t *in, uints *values, int64_t width, const unpacker *by_width) {
    (void)by_width;
    uint32_t lanes[BLOCK], sign = 1u << width >> 1;
    UNROLLED for (int j = 0; j < BLOCK; j++) {
        memcpy(lanes + j, in + j * width / 8, 4);
        lanes[j] = ((lanes[j] >> j * width % 8 & ((1u << width) - 1)) ^ sign) - sign;
    }
    memcpy(values, lanes, sizeof lanes);
}
#endif

/* A wider block is its low 16 bits, then the rest. */
INLINE void pack_block(uint8_t *out, const uints *values, int width, const packer *by_width) {
    pack_narrow(out, values, least(width, NARROW), by_width);
    if (width <= NARROW) return;
    uints high[BLOCK_VECTORS];
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) high[k] = values[k] >> NARROW;
    pack_narrow(out + 4 * NARROW, high, width - NARROW, by_width);
}

INLINE void unpack_block(const uint8_t *in, uints *values, int width, const unpacker *by_width) {
    unpack_narrow(in, values, least(width, NARROW), by_width);
    if (width <= NARROW) return;
    uints high[BLOCK_VECTORS];
    unpack_narrow(in + 4 * NARROW, high, width - NARROW, by_width);
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) values[k] = (values[k] & 0xffff) | high[k] << NARROW;
}
