/* Quantize, check, delta and pack in one pass, a block of 32 at a time in registers.
 *
 * A chunk is its first code, a head byte for each block, and each block's body. The head holds the width
 * of the deltas, the kind of misses and the arithmetic. The body is the packed deltas, then what that kind needs.
 */
#include "../../shared/chunked.h"
#include "../../shared/misses.h"
#include "../../shared/packed.h"
#include "../../shared/strict_codes.h"

enum {
    WIDTH_BITS = 31,
    KIND_BITS = 96,
    LISTED = 32,       /* a mask of misses, then each of them */
    REPEATED = 64,     /* a mask; all equal the latest fill value */
    ALL_REPEATED = 96, /* the same for a whole block, with no mask */
    EXACT = 128,       /* not the quick arithmetic */
    BATCH = 16,
};

INLINE uints take_deltas(uints *codes, uints *before) {
    uints all = {0};
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        uints delta = codes[k] - predecessors(*before, codes[k]);
        *before = codes[k];
        all |= sign_changes(codes[k] = delta);
    }
    return all;
}

/* For a block that the plain test refused. Gives its deltas and misses, and returns its head. */
INLINE int code_with_care(const value_t *x, const quantizer *by, uints *deltas, uints *before, value_t *latest,
                          uint32_t *misses) {
    uint32_t repeats = equal_to(x, latest), codeless = 0;
    if (!~repeats) return ALL_REPEATED;
    uints margins[BLOCK_VECTORS], last = *before;
    quick_codes(x, by, deltas, margins);
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) codeless |= lane_bits((ints)margins[k]) << k * LANES;
    if (codeless && !(codeless & ~repeats)) {
        fill_forward(deltas, *misses = codeless, last);
        int width = bit_width(or_of_lanes(take_deltas(deltas, &last)));
        if (width <= NARROW) return *before = last, width | REPEATED;
    }
    *misses = exact_codes(x, by, deltas, &codeless);
    if (codeless) fill_forward(deltas, codeless, *before);
    int head = EXACT | bit_width(or_of_lanes(take_deltas(deltas, before)));
    if (!(*misses & ~repeats)) return *misses ? head | REPEATED : head;
    note_fill(x, *misses, by, latest);
    return head | LISTED;
}

INLINE uint8_t *write_misses(uint8_t *out, int kind, uint32_t misses, const value_t *x) {
    memcpy(out, &misses, 4);
    out += 4;
    if (kind == LISTED) for (; misses; misses &= misses - 1, out += sizeof *x) memcpy(out, x + __builtin_ctz(misses), sizeof *x);
    return out;
}

/* A batch is coded first and packed afterwards. In one loop, each block would wait for the width of the one before. */
static int64_t encode_chunk(const value_t *x, int64_t n, double eb, uint8_t *out) {
    const quantizer by = quantizer_for(eb);
    packer packers[NARROW + 1];
    prepare_packers(packers);
    int32_t first = fabs(x[0] * by.inverse) < CODE_LIMIT ? (int32_t)(x[0] * by.inverse) : 0;
    memcpy(out, &first, 4);
    uint8_t *heads = out + 4, *body = heads + (n + BLOCK - 1) / BLOCK;
    uints before = splat(first), deltas[BATCH][BLOCK_VECTORS];
    uint32_t misses[BATCH];
    value_t latest = 0, padded[BATCH * BLOCK];
    for (; n > 0; n -= BATCH * BLOCK, x += BATCH * BLOCK, heads += BATCH) {
        int64_t blocks = least(BATCH, (n + BLOCK - 1) / BLOCK);
        if (n < blocks * BLOCK) {
            for (int j = 0; j < blocks * BLOCK; j++) memcpy(padded + j, x + least(j, n - 1), sizeof *x);
            x = padded;
        }
        const char *ahead = (const char *)x + 2048;
        for (int64_t b = 0; b < blocks; b++) {
            UNROLLED for (size_t line = 0; line < sizeof *x / 4; line++, ahead += 64) prefetch_ahead(ahead);
            uints codes[BLOCK_VECTORS], margins[BLOCK_VECTORS], last = before, missed = {0};
            quick_codes(x + b * BLOCK, &by, codes, margins);
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) missed |= margins[k];
            int head = bit_width(or_of_lanes(take_deltas(codes, &last) | (missed & 1u << 31)));
            if (__builtin_expect(head <= NARROW, 1)) before = last;
            else head = code_with_care(x + b * BLOCK, &by, codes, &before, &latest, misses + b);
            heads[b] = (uint8_t)head;
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) deltas[b][k] = codes[k];
        }
        for (int64_t b = 0; b < blocks; b++) {
            UNROLLED for (size_t line = 0; line < sizeof *x / 4; line++, ahead += 64) prefetch_ahead(ahead);
            int64_t width = heads[b] & WIDTH_BITS, kind = heads[b] & KIND_BITS;
            pack_block(body, deltas[b], width, packers);
            body += 4 * width;
            if (__builtin_expect(kind == LISTED || kind == REPEATED, 0)) body = write_misses(body, kind, misses[b], x + b * BLOCK);
        }
    }
    return body - out;
}

INLINE const uint8_t *read_misses(const uint8_t *in, int kind, const quantizer *by, value_t *latest, value_t *x) {
    uint32_t misses;
    memcpy(&misses, in, 4);
    if (kind == LISTED) return read_listed(in + 4, misses, x, by, latest);
    repeat_value(x, misses, *latest);
    return in + 4;
}

INLINE void sum_deltas(uints *codes, uints *carry) {
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        uints sums = prefix_sums(codes[k]);
        codes[k] = sums + *carry;
        *carry += last_lane(sums);
    }
}

static void decode_chunk(const uint8_t *in, value_t *x, int64_t n, double eb, int streaming) {
    const quantizer by = quantizer_for(eb);
    unpacker unpackers[NARROW + 1];
    prepare_unpackers(unpackers);
    uint32_t first;
    memcpy(&first, in, 4);
    const uint8_t *head = in + 4, *body = head + (n + BLOCK - 1) / BLOCK;
    uints carry = splat(first), codes[BLOCK_VECTORS];
    value_t latest = 0, spare[BLOCK];
    for (; n > 0; n -= BLOCK, x += BLOCK, head++) {
        int64_t width = *head & WIDTH_BITS, kind = *head & KIND_BITS;
        prefetch_ahead(body);
        if (__builtin_expect(*head <= NARROW && n >= BLOCK, 1)) {
            unpack_narrow(body, codes, width, unpackers);
            body += 4 * width;
            sum_deltas(codes, &carry);
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) put_quick(x + k * LANES, codes[k], &by, streaming);
            continue;
        }
        if (kind == ALL_REPEATED) {
            for (int j = 0; j < BLOCK; j++) spare[j] = latest;
        } else {
            unpack_block(body, codes, width, unpackers);
            body += 4 * width;
            sum_deltas(codes, &carry);
            UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++)
                if (*head & EXACT) put_exact(spare + k * LANES, codes[k], &by, 0);
                else put_quick(spare + k * LANES, codes[k], &by, 0);
            if (kind) body = read_misses(body, kind, &by, &latest, spare);
        }
        put_block(x, spare, n, streaming);
    }
}
