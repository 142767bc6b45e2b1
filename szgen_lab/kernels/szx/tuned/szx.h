/* The reference's blocks, midpoints and bits, so its size and PSNR, without a branch for any single value.
 * A block is a byte for the bits kept, the midpoint, two sets of keys and the bytes. A run of constant blocks is
 * one byte, RUN plus how many follow the first, and their midpoints. */
#include "../../shared/chunked.h"
#include "groups.h"

enum { SPAN = 128, HALF_SPAN = 64, BATCH = 8, CONSTANT = 0, LOSSLESS = VALUE_BITS, RUN = 128 };
typedef union { value_t value; word bits; } number;
typedef struct { value_t midpoint; int kept; } plan;

#if VECTOR_BITS == 512
#define lesser FOR_VALUES(_mm512_min)
#define greater FOR_VALUES(_mm512_max)
#elif VECTOR_BITS == 256
#define lesser FOR_VALUES(_mm256_min)
#define greater FOR_VALUES(_mm256_max)
#else
INLINE values lesser(values a, values b) { return choose(a < b, a, b); }
INLINE values greater(values a, values b) { return choose(a > b, a, b); }
#endif

INLINE int exponent(value_t v) { return (number){v}.bits << 1 >> (MANTISSA_BITS + 1); }

/* Called while encoding, which takes longer than planning and leaves the memory idle. */
INLINE void prefetch_next_batch(const value_t *x, int j) {
    if (j * sizeof *x % 64 == 0) __builtin_prefetch((const void *)((uintptr_t)(x + j) + BATCH * SPAN * sizeof *x));
}

INLINE plan plan_block(const value_t *x, value_t limit) {
    values lows = load_values(x), highs = lows;
    words not_finite = {0};
    UNROLLED for (int j = 0; j < SPAN; j += 2 * WIDTH) {
        values a = load_values(x + j), b = load_values(x + j + WIDTH);
        lows = lesser(lows, lesser(a, b));
        highs = greater(highs, greater(a, b));
        not_finite |= (words)(a - a) | (words)(b - b);
    }
    UNROLLED for (int by = WIDTH / 2; by; by /= 2) {
        lows = lesser(lows, __builtin_shuffle(lows, VALUE_INDEX ^ by));
        highs = greater(highs, __builtin_shuffle(highs, VALUE_INDEX ^ by));
    }
    value_t low = lows[0], high = highs[0], half_range = (high - low) / 2;
    ROUND_HERE(half_range);
    if (top_bits((masks)(not_finite << 1)) || !isfinite(half_range)) return (plan){0, LOSSLESS};
    value_t midpoint = low + half_range, radius = high - midpoint > midpoint - low ? high - midpoint : midpoint - low;
    int kept = least(VALUE_BITS - MANTISSA_BITS + most(exponent(radius) - exponent(limit) - 1, 0), LOSSLESS);
    return (plan){midpoint, radius <= limit ? CONSTANT : kept};
}

INLINE words preceding(words before, words v) {
    return VALUE_BITS == 32 ? (words)predecessors((uints)before, (uints)v)
                            : __builtin_shuffle(before, v, VALUE_INDEX + (WIDTH - 1));
}

/* Bit j says whether lane j has none of `bits`. */
INLINE uint32_t lacking(words v, word bits) {
#if VECTOR_BITS == 512 && VALUE_BITS == 32
    return _mm512_testn_epi32_mask((__m512i)v, _mm512_set1_epi32(bits));
#elif VECTOR_BITS == 512
    return _mm512_testn_epi64_mask((__m512i)v, _mm512_set1_epi64(bits));
#else
    return top_bits((v & bits) == 0);
#endif
}

/* Each value's kept bits XORed with its predecessor's, and their keys. Returns whether the bound holds. */
INLINE int find_changes(const value_t *x, plan p, int lossless, value_t limit, word *changes, uint8_t *stored_keys) {
    int dropped = VALUE_BITS - p.kept, bytes = (p.kept + 7) / 8;
    word unit = (word)1 << dropped, first_byte = (word)-1 << 8 * (bytes - 1), two_bytes = (word)-1 << 8 * (bytes - 2);
    words before = {0}, margins = {0};
    for (int half = 0; half < 2; half++, x += HALF_SPAN, changes += HALF_SPAN) {
        uint64_t one_shared = 0, two_shared = 0, repeats = 0;
        UNROLLED for (int j = 0; j < HALF_SPAN; j += WIDTH) {
            prefetch_next_batch(x, j);
            values v = load_values(x + j);
            words current = (words)v;
            if (!lossless) {
                current = ((words)(v - p.midpoint) + unit / 2) & -unit;
                /* Magnitudes compare as their bits do, with NaN above all. */
                margins |= (number){limit}.bits - (words)absolute((values)current + p.midpoint - v);
                current >>= dropped;
            }
            words change = current ^ preceding(before, current);
            before = current;
            store(changes + j, (uints)change);
            one_shared |= (uint64_t)lacking(change, first_byte) << j;
            two_shared |= (uint64_t)lacking(change, two_bytes) << j;
            repeats |= (uint64_t)lacking(change, -1) << j;
        }
        keys found = keys_from(one_shared ^ two_shared ^ repeats, two_shared);
        memcpy(stored_keys + half * sizeof found, &found, sizeof found);
    }
    return !top_bits((masks)margins);
}

INLINE uint8_t *encode_block(const value_t *x, plan p, value_t limit, uint8_t *out) {
    _Alignas(64) word changes[SPAN];
    uint8_t *stored_keys = out + 1 + sizeof(value_t);
    while (p.kept < LOSSLESS && !find_changes(x, p, 0, limit, changes, stored_keys)) p.kept++;
    if (p.kept == LOSSLESS) find_changes(x, p, 1, limit, changes, stored_keys);
    out[0] = (uint8_t)p.kept;
    memcpy(out + 1, &p.midpoint, sizeof(value_t));

    const shuffles *table = shuffles_for(p.kept);
    out = stored_keys + 2 * sizeof(keys);
    for (int half = 0; half < 2; half++)
        _Pragma("GCC unroll 32") for (int g = 0; g < HALF_SPAN / GROUP; g++) {
            unsigned key = key_of(stored_keys + half * sizeof(keys), g);
            group packed = shuffled(changes + half * HALF_SPAN + g * GROUP, table->drop[key]);
            memcpy(out, &packed, sizeof packed);
            out += table->stored[key];
        }
    return out;
}

/* `run` is the head of the run that the block before belongs to, or NULL. */
INLINE uint8_t *encode_constant(const value_t *x, value_t midpoint, uint8_t **run, uint8_t *out) {
    UNROLLED for (int j = 0; j < SPAN; j += 64 / sizeof *x) prefetch_next_batch(x, j);
    if (*run && **run < UINT8_MAX) ++**run;
    else *run = out++, **run = RUN;
    memcpy(out, &midpoint, sizeof midpoint);
    return out + sizeof midpoint;
}

static int64_t encode_chunk(const value_t *x, int64_t n, double eb, uint8_t *out) {
    value_t limit = error_limit(eb), padded[SPAN];
    uint8_t *end = out, *run = NULL;
    for (int64_t at = 0, blocks; at < n; at += blocks * SPAN) {
        const value_t *from = x + at;
        blocks = least((n - at) / SPAN, BATCH);
        if (!blocks) {
            for (int j = 0; j < SPAN; j++) padded[j] = x[least(at + j, n - 1)];
            from = padded, blocks = 1;
        }
        /* Planned together, so that no block waits for its own reductions. */
        plan plans[BATCH];
        for (int b = 0; b < blocks; b++) plans[b] = plan_block(from + b * SPAN, limit);
        for (int b = 0; b < blocks; b++)
            if (plans[b].kept == CONSTANT) end = encode_constant(from + b * SPAN, plans[b].midpoint, &run, end);
            else end = encode_block(from + b * SPAN, plans[b], limit, end), run = NULL;
    }
    return end - out;
}

INLINE words prefix_xors(words v) {
#if VECTOR_BITS == 256 && VALUE_BITS == 32
    v ^= (words)_mm256_slli_epi64((__m256i)v, 32);
    v ^= (words)_mm256_blend_epi32(_mm256_setzero_si256(), _mm256_shuffle_epi32((__m256i)v, 0x55), 0xcc);
    __m256i totals = _mm256_shuffle_epi32((__m256i)v, 0xff);
    return v ^ (words)_mm256_permute2x128_si256(totals, totals, 0x08);
#else
    UNROLLED for (int by = 1; by < WIDTH; by *= 2) v ^= __builtin_shuffle((words){0}, v, VALUE_INDEX + (WIDTH - by));
    return v;
#endif
}

INLINE const uint8_t *decode_values(const uint8_t *stored_keys, plan p, int lossless, value_t *x, int streaming) {
    const shuffles *table = shuffles_for(p.kept);
    const uint8_t *in = stored_keys + 2 * sizeof(keys);
    words before = {0};
    for (int half = 0; half < 2; half++, x += HALF_SPAN, stored_keys += sizeof(keys))
        UNROLLED for (int j = 0; j < HALF_SPAN; j += WIDTH) {
            if (j * sizeof *x % 128 == 0) prefetch_ahead(in);
            group groups[WIDTH / GROUP];
            UNROLLED for (int g = 0; g < WIDTH / GROUP; g++) {
                unsigned key = key_of(stored_keys, j / GROUP + g);
                groups[g] = shuffled(in, table->restore[key]);
                in += table->stored[key];
            }
            words changes = prefix_xors(joined(groups)), current = before ^ changes;
            before ^= __builtin_shuffle(changes, (masks){0} + (WIDTH - 1));
            if (!lossless) current = (words)((values)(current << (VALUE_BITS - p.kept)) + p.midpoint);
            put(x + j, (uints)current, streaming);
        }
    return in;
}

/* `head` is the head byte of the block before, and becomes this block's. */
INLINE const uint8_t *decode_block(const uint8_t *in, int *head, value_t *x, int streaming) {
    *head = *head > RUN ? *head - 1 : *in++;
    plan p = {.kept = *head < RUN ? *head : CONSTANT};
    memcpy(&p.midpoint, in, sizeof(value_t));
    in += sizeof(value_t);
    if (p.kept == LOSSLESS) return decode_values(in, p, 1, x, streaming);
    if (p.kept != CONSTANT) return decode_values(in, p, 0, x, streaming);
    for (int j = 0; j < SPAN; j += WIDTH) put(x + j, (uints)every_lane(p.midpoint), streaming);
    return in;
}

static void decode_chunk(const uint8_t *in, value_t *x, int64_t n, double eb, int streaming) {
    (void)eb;
    value_t padded[SPAN];
    int head = 0;
    for (; streaming && n >= SPAN; n -= SPAN, x += SPAN) in = decode_block(in, &head, x, 1);
    for (; n > 0; n -= SPAN, x += SPAN) {
        in = decode_block(in, &head, n < SPAN ? padded : x, 0);
        if (n < SPAN) memcpy(x, padded, n * sizeof *x);
    }
}
