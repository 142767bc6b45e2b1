/* Lorenzo prediction as backward differences of the flat array, at lags of 1, a row and a plane. Across the
 * end of a row this subtracts a needless neighbour, which costs little and saves every boundary test. */
#include "../../shared/simd.h"
#include <math.h>

enum { AXES = 3, MIN_SLAB = 1 << 18 };

/* The field is cut into independent slabs of `slab` values. A lag is 0 if its axis is not used. */
typedef struct { int64_t slab, lags[AXES]; } layout;

/* `ring` holds the `lag` values before position `start` of the slab, each at its position modulo the lag. */
typedef struct { int64_t lag; uint32_t *ring; } history;

static void remember(const history *h, const uint32_t *values, int64_t start, int64_t n) {
    int64_t count = least(n, h->lag), at = (start + n - count) % h->lag, first = least(count, h->lag - at);
    memcpy(h->ring + at, values + n - count, 4 * first);
    memcpy(h->ring, values + n - count + first, 4 * (count - first));
}

static void take_differences(const history *h, const uint32_t *restrict in, uint32_t *restrict out, int64_t start, int64_t n) {
    int64_t lag = h->lag, count = least(n, lag), at = start % lag, first = least(count, lag - at);
    for (int64_t j = 0; j < first; j++) out[j] = in[j] - h->ring[at + j];
    for (int64_t j = first; j < count; j++) out[j] = in[j] - h->ring[j - first];
    for (int64_t j = count; j < n; j++) out[j] = in[j] - in[j - lag];
    remember(h, in, start, n);
}

static void undo_differences(const history *h, uint32_t *restrict v, int64_t start, int64_t n) {
    int64_t lag = h->lag, count = least(n, lag), at = start % lag, first = least(count, lag - at), j = 0;
    for (; j < first; j++) v[j] += h->ring[at + j];
    for (; j < count; j++) v[j] += h->ring[j - first];
    if (lag == 1) {
        for (uints carry = splat(v[0]); j + LANES <= n; j += LANES) {
            uints sums = prefix_sums(load(v + j));
            store(v + j, sums + carry);
            carry += last_lane(sums);
        }
    } else if (lag >= LANES) {
        for (; j + LANES <= n; j += LANES) store(v + j, load(v + j) + load(v + j - lag));
    }
    for (; j < n; j++) v[j] += v[j - lag];
    remember(h, v, start, n);
}

/* bits[set] becomes about what a value costs with that set of axes, from samples. */
static void estimate_bits(const value_t *x, int64_t n, const int64_t *lags, double eb, double *bits) {
    int64_t samples = least(most(n / 512, 64), 4096), taken = 0;
    uint64_t seed = 1;
    for (int64_t sample = 0, i = 0; sample < samples; sample++, i++) {
        if (sample % 4 == 0 || i == n) i = ((seed = seed * 6364136223846793005u + 1) >> 16) % n;
        int32_t d[1 << AXES], valid = 1;
        UNROLLED for (int set = 0; set < 1 << AXES; set++) {
            int64_t at = i - (set & 1) * lags[0] - (set >> 1 & 1) * lags[1] - (set >> 2) * lags[2];
            double steps = at < 0 ? 0 : rint(x[at] * (0.5 / eb));
            valid &= fabs(steps) < 1 << 27;
            d[set] = valid ? (int32_t)steps : 0;
        }
        if (!valid) continue;
        UNROLLED for (int axis = 1; axis < 1 << AXES; axis *= 2)
            UNROLLED for (int set = 0; set < 1 << AXES; set++) if (set & axis) d[set] = d[set ^ axis] - d[set];
        UNROLLED for (int set = 0; set < 1 << AXES; set++) bits[set] += bit_width(abs(d[set])) + (d[set] != 0);
        taken++;
    }
    for (int set = 0; set < 1 << AXES; set++) bits[set] /= most(taken, 1);
}

/* Each axis doubles the quantization noise in a residual, so one is left out where it clearly does not pay.
 * The fastest axis always stays: it is what makes a run of fill values free. */
static layout choose_layout(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb) {
    layout chosen = {MIN_SLAB, {nx > 1, ny > 1 ? nx : 0, nz > 1 ? ny * nx : 0}};
    int all = (nx > 1) | (ny > 1) << 1 | (nz > 1) << 2, best = all;
    double bits[1 << AXES] = {0};
    estimate_bits(x, nz * ny * nx, chosen.lags, eb, bits);
    for (int set = 1; set < all; set++)
        if (!(set & ~all) && set & all & -all && bits[set] < bits[best] && bits[set] < 0.95 * bits[all]) best = set;
    for (int axis = 0; axis < AXES; axis++) {
        if (!(best >> axis & 1)) chosen.lags[axis] = 0;
        /* A slab's first plane has no neighbour. The slab is thick enough for that to cost about 2%. */
        double thickness = 50 * (bits[best & ~(1 << axis)] - bits[best]) / fmax(bits[best], 1);
        chosen.slab = most(chosen.slab, chosen.lags[axis] * most(16, (int64_t)thickness));
    }
    return chosen;
}
