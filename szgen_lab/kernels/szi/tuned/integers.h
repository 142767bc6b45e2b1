/* An array of integers with an entropy model of its own. What interpolation along one axis gets wrong, it often
 * gets wrong in the next row or plane too, so each integer may be replaced by its difference from the one `lag` before. */
#include "../../shared/entropy.h"
#include <math.h>

enum { TILE_VALUES = 300000, TILE_PIECES = TILE_VALUES / PIECE + 1, SAMPLE_EVERY = 13 * BLOCK };

typedef struct {
    int lag;
    int64_t extra_bytes[TILE_PIECES];
    tally seen;
    _Alignas(64) uint8_t symbols[TILE_VALUES + SLACK], extras[4 * TILE_VALUES + SLACK];
} draft;

/* About the sum of the differences' logarithms over a sample: the bits of a float grow as its logarithm does. */
static int64_t estimate(const int32_t *integers, int from, int n, int lag) {
    uints total = {0};
    for (int i = from; i + BLOCK <= n; i += SAMPLE_EVERY)
        UNROLLED for (int j = i; j < i + BLOCK; j += LANES) {
            ints difference = (ints)(load(integers + j) - (lag ? load(integers + j - lag) : splat(0)));
            floats magnitude = (floats)((uints)__builtin_convertvector(difference, floats) & INT32_MAX);
            total += ((uints)(magnitude + 0.5f) - (uints)((floats){0} + 0.5f)) >> 16;
        }
    int64_t sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += total[lane];
    return sum;
}

/* A lag is 0, 1, or long enough to be undone with the widest vectors. */
static int promising_lag(const int32_t *integers, int n, int usual, int row, int plane) {
    const int lags[4] = {0, 1, row < 16 || 2 * row > n ? 0 : row, plane < 16 || 2 * plane > n ? 0 : plane};
    int from = (int)most(1, most(lags[2], lags[3])), best = usual;
    int64_t lowest = estimate(integers, from, n, usual) * 15 / 16; /* a smaller gain is not worth a second draft */
    for (int k = 0; k < 4; k++) {
        if (lags[k] == usual || (k && lags[k] <= lags[k - 1])) continue;
        int64_t cost = estimate(integers, from, n, lags[k]);
        if (cost < lowest) lowest = cost, best = lags[k];
    }
    return best;
}

static void make_draft(draft *d, const int32_t *integers, int n, int lag, int32_t *differences) {
    memset(&d->seen, 0, sizeof d->seen);
    d->lag = lag;
    uint8_t *extras = d->extras;
    for (int at = 0; at < n; at += PIECE) {
        int count = (int)least(PIECE, n - at), i = 0;
        for (; i < count && at + i < lag; i++) differences[i] = integers[at + i];
        for (; i < count && lag; i += LANES) store(differences + i, load(integers + at + i) - load(integers + at + i - lag));
        extras += d->extra_bytes[at / PIECE] = to_symbols(lag ? differences : integers + at, count, d->symbols + at, extras);
        tally_symbols(&d->seen, d->symbols + at, count);
    }
}

INLINE double times_logarithm(uint64_t count) { return count > 1 ? count * (double)log2f(count) : 0; }

/* What a draft would take with ideal codes of at least a bit, which is much quicker to find than its codebooks. */
static double ideal_bits(const draft *d, int n) {
    double bits = 0, best = INFINITY;
    for (int at = 0; at < n; at += PIECE) bits += 8 * d->extra_bytes[at / PIECE];
    for (int level = 0; level < LEVELS; level++, n = (n + 7) / 8) {
        const uint64_t *counts = d->seen.counts[level];
        double others = 0;
        int kinds = 0;
        for (int symbol = 1; symbol < SYMBOLS; symbol++) others += times_logarithm(counts[symbol]), kinds += counts[symbol] > 0;
        best = fmin(best, bits + fmax(times_logarithm(n) - times_logarithm(counts[0]) - others, n));
        bits += kinds > 1 ? fmax(times_logarithm(n - counts[0]) - others, n - counts[0]) : 0;
    }
    return best;
}

typedef struct {
    draft drafts[2];
    _Alignas(64) int32_t differences[PIECE + SLACK];
} integer_scratch;

/* `usual` is the reference's lag. Another must also win on the full counts, because a sample can mislead. */
static uint8_t *put_integers(integer_scratch *s, const int32_t *integers, int n, int usual, int row, int plane, uint8_t *out) {
    draft *d = s->drafts;
    int lag = promising_lag(integers, n, usual, row, plane);
    make_draft(d, integers, n, usual, s->differences);
    if (lag != usual) {
        make_draft(d + 1, integers, n, lag, s->differences);
        d += ideal_bits(d + 1, n) < ideal_bits(d, n);
    }
    model m;
    build_model(&m, &d->seen);
    out = write_model(&m, put_varint(out, d->lag));
    const uint8_t *extras = d->extras;
    for (int at = 0; at < n; at += PIECE) {
        int64_t bytes = d->extra_bytes[at / PIECE];
        out = encode_symbols(&m, d->symbols + at, least(PIECE, n - at), out);
        memcpy(out, extras, bytes);
        out += bytes, extras += bytes;
    }
    return out;
}

static const uint8_t *take_integers(integer_scratch *s, const uint8_t *in, int32_t *integers, int n) {
    int lag = (int)take_varint(&in);
    model_reader reader;
    in = read_model(&reader, in);
    for (int at = 0; at < n; at += PIECE) {
        int64_t count = least(PIECE, n - at);
        in = decode_symbols(&reader, in, s->drafts->symbols, count);
        in = from_symbols(s->drafts->symbols, count, in, integers + at);
    }
    uints before = {0};
    for (int i = 0; i < n && lag == 1; i += LANES) {
        uints sums = prefix_sums(load(integers + i));
        store(integers + i, sums + before);
        before += last_lane(sums);
    }
    for (int i = lag; i < n && lag > 1; i += LANES) store(integers + i, load(integers + i) + load(integers + i - lag));
    return in;
}
