/* Values that no code brings back within the bound, in a block of 32. */
#include "strict_codes.h"

/* A value without a code takes its predecessor's, which costs no width. */
INLINE void fill_forward(uints *codes, uint32_t codeless, uints before) {
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++, codeless >>= LANES) {
        ints source = ((codeless & splat(1) << LANE_INDEX) == 0) & (ints)(LANE_INDEX + 1);
        UNROLLED for (int by = 1; by < LANES; by *= 2)
            source |= (source == 0) & __builtin_shuffle((ints){0}, source, (ints)LANE_INDEX + (LANES - by));
        before = codes[k] = __builtin_shuffle(before, codes[k], (uints)source + (LANES - 1));
    }
}

INLINE uint32_t equal_to(const value_t *x, const value_t *latest) {
    uint32_t words[2] = {0}, equal = 0;
    memcpy(words, latest, sizeof *latest);
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
#if VALUE_BITS == 32
        ints same = load(x + k * LANES) == words[0];
#else
        int64_t bits = (int64_t)((uint64_t)words[1] << 32 | words[0]);
        ints same = (ints)low_words((longs)load(x + k * LANES) == bits, (longs)load(x + k * LANES + HALF) == bits);
#endif
        equal |= lane_bits(same) << k * LANES;
    }
    return equal;
}

INLINE void repeat_value(value_t *x, uint32_t where, value_t value) {
    for (int j = 0; j < BLOCK; j++) x[j] = where & 1u << j ? value : x[j];
}

/* The latest listed value that has no code is likely a fill value. One that only rounded badly must not displace it. */
INLINE void note_fill(const value_t *x, uint32_t listed, const quantizer *by, value_t *latest) {
    for (int j; listed; listed ^= 1u << j) {
        j = 31 - __builtin_clz(listed);
        if (fabs(x[j] * by->inverse) < CODE_LIMIT) continue;
        memcpy(latest, x + j, sizeof *x);
        return;
    }
}

INLINE const uint8_t *read_listed(const uint8_t *in, uint32_t where, value_t *x, const quantizer *by, value_t *latest) {
    for (uint32_t left = where; left; left &= left - 1, in += sizeof *x) memcpy(x + __builtin_ctz(left), in, sizeof *x);
    note_fill(x, where, by, latest);
    return in;
}

/* Writes a patched block, of which `n` values may be left. */
INLINE void put_block(value_t *x, const value_t *block, int64_t n, int streaming) {
    if (n < BLOCK) memcpy(x, block, n * sizeof *x);
    else UNROLLED for (int j = 0; j < BLOCK; j += VECTOR_BYTES / sizeof *x) put(x + j, load(block + j), streaming);
}
