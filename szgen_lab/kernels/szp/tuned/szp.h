/* Quantize, check, delta and pack in one pass, a block of 32 at a time in registers.
 *
 * A chunk is its first code, a head byte for each block, and each block's body. The head holds the width
 * of the zigzag deltas and the kind of misses. The body is their bit planes, then what that kind needs.
 */
#include "../../shared/chunked.h"
#include "../../shared/rebuild.h"
#include "../../shared/strict_codes.h"

enum {
    WIDTH_BITS = 31,
    LISTED = 32,       /* a mask, then each miss */
    REPEATED = 64,     /* a mask; all equal the latest listed miss, as fill values do */
    ALL_REPEATED = 96, /* the same for a whole block, with no mask */
};

/* A value without a code takes its predecessor's, which costs no width. */
static void repeat_codes(uint32_t *codes, uint32_t codeless, uint32_t previous) {
    for (; codeless; codeless &= codeless - 1) {
        int j = __builtin_ctz(codeless);
        codes[j] = j ? codes[j - 1] : previous;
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

static uint8_t *write_misses(const value_t *x, uint32_t misses, value_t *latest, uint8_t *head, uint8_t *out) {
    int repeated = (misses & ~equal_to(x, latest)) == 0;
    *head |= !repeated ? LISTED : ~misses ? REPEATED : ALL_REPEATED;
    if (repeated && !~misses) return out;
    memcpy(out, &misses, 4);
    out += 4;
    if (repeated) return out;
    for (; misses; misses &= misses - 1, out += sizeof *x) memcpy(out, x + __builtin_ctz(misses), sizeof *x);
    memcpy(latest, out - sizeof *x, sizeof *x);
    return out;
}

static int64_t encode_chunk(const value_t *x, int64_t n, double eb, uint8_t *out) {
    const quantizer by = quantizer_for(eb);
    int32_t first = fabs(x[0] * by.inverse) < CODE_LIMIT ? (int32_t)(x[0] * by.inverse) : 0;
    memcpy(out, &first, 4);
    uint8_t *head = out + 4, *body = head + (n + BLOCK - 1) / BLOCK;
    uints before = splat(first);
    value_t latest = 0, padded[BLOCK];
    for (; n > 0; n -= BLOCK, x += BLOCK, head++) {
        if (__builtin_expect(n < BLOCK, 0)) {
            for (int j = 0; j < BLOCK; j++) memcpy(padded + j, x + least(j, n - 1), sizeof *x);
            x = padded;
        }
        UNROLLED for (int j = 0; j < BLOCK; j += 64 / sizeof *x) prefetch_ahead(x + j);
        uints codes[BLOCK_VECTORS], zigzag[BLOCK_VECTORS], all = {0};
        uint32_t codeless, misses = strict_codes(x, &by, codes, &codeless);
        if (__builtin_expect(codeless != 0, 0)) {
            uint32_t lanes[BLOCK];
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) store(lanes + k * LANES, ~codeless ? codes[k] : last_lane(before));
            if (~codeless) repeat_codes(lanes, codeless, before[LANES - 1]);
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) codes[k] = load(lanes + k * LANES);
        }
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
            uints delta = codes[k] - predecessors(before, codes[k]);
            all |= zigzag[k] = (delta + delta) ^ (uints)((ints)delta >> 31);
            before = codes[k];
        }
        int width = bit_width(or_of_lanes(all));
        *head = (uint8_t)width;
        write_planes(body, zigzag, width);
        body += 4 * width;
        if (__builtin_expect(misses != 0, 0)) body = write_misses(x, misses, &latest, head, body);
    }
    return body - out;
}

static const uint8_t *read_misses(const uint8_t *in, int kind, value_t *latest, value_t *x) {
    uint32_t misses = ~0u;
    if (kind != ALL_REPEATED) memcpy(&misses, in, 4), in += 4;
    if (kind == LISTED) {
        for (; misses; misses &= misses - 1, in += sizeof *x) memcpy(x + __builtin_ctz(misses), in, sizeof *x);
        memcpy(latest, in - sizeof *x, sizeof *x);
    } else {
        value_t fill = *latest;
        for (int j = 0; j < BLOCK; j++) x[j] = misses & 1u << j ? fill : x[j];
    }
    return in;
}

static void decode_chunk(const uint8_t *in, value_t *x, int64_t n, double eb, int streaming) {
    uint32_t first;
    memcpy(&first, in, 4);
    const uint8_t *head = in + 4, *body = head + (n + BLOCK - 1) / BLOCK;
    uints carry = splat(first);
    value_t latest = 0;
    for (; n > 0; n -= BLOCK, x += BLOCK, head++) {
        int width = *head & WIDTH_BITS, kind = *head & ~WIDTH_BITS;
        uints codes[BLOCK_VECTORS];
        prefetch_ahead(body);
        read_planes(body, codes, width);
        body += 4 * width;
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
            uints sums = prefix_sums(codes[k] >> 1 ^ -(codes[k] & 1));
            codes[k] = sums + carry;
            carry += last_lane(sums);
        }
        if (__builtin_expect(!kind && n >= BLOCK, 1)) {
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) put_rebuilt(x + k * LANES, codes[k], 2 * eb, streaming);
            continue;
        }
        value_t spare[BLOCK], *patched = streaming || n < BLOCK ? spare : x;
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) put_rebuilt(patched + k * LANES, codes[k], 2 * eb, 0);
        if (kind) body = read_misses(body, kind, &latest, patched);
        if (patched == spare) copy_out(x, spare, least(n, BLOCK) * sizeof *x, streaming);
    }
}
