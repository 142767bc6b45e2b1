/* Rounded or piecewise-constant data has a few large residuals that recur, and raw extra bits waste that.
 * Such a field's residuals are renumbered by frequency, which gives the common ones symbols of their own. */
#include "../../shared/entropy.h"
#include <math.h>

enum { RANKED = 1024 };

/* Both tables map zigzag residuals below RANKED. `used` is 0 if nothing is renumbered. */
typedef struct { int used; uint16_t rank_of[RANKED], by_rank[RANKED]; } ranking;

INLINE uint32_t zigzag_of(uint32_t residual) { return 2 * residual ^ -(residual >> 31); }

static void renumber(const uint16_t *table, uint32_t *residuals, int64_t n) {
    for (int64_t i = 0; i < n; i++) {
        uint32_t zigzag = zigzag_of(residuals[i]);
        if (zigzag < RANKED) residuals[i] = table[zigzag] >> 1 ^ -(uint32_t)(table[zigzag] & 1);
    }
}

/* Counts what the symbols do not tell apart. counts[RANKED] takes all that is larger. */
static void count_large(const uint32_t *residuals, const uint8_t *symbols, int64_t n, uint64_t *counts) {
    for (int64_t i = 0; i < n; i += BLOCK)
        for (uint32_t large = bytes_from(symbols + i, DIRECT, n - i); large; large &= large - 1)
            counts[least(zigzag_of(residuals[i + __builtin_ctz(large)]), RANKED)]++;
}

/* What the extra bits take beyond their entropy, less the ranking's own size. */
static double bytes_to_gain(const uint64_t *counts) {
    double bits = 0;
    for (int first = DIRECT, extra; first < RANKED; first += 1 << extra) {
        uint64_t total = 0;
        extra = bit_width(first) - 3;
        for (int k = first; k < first + (1 << extra); k++) total += counts[k];
        for (int k = first; k < first + (1 << extra); k++)
            if (counts[k]) bits += counts[k] * (extra + log2f((float)counts[k] / total)) - 16;
    }
    return bits / 8 - 2 * DIRECT;
}

static void rank_by_frequency(ranking *r, const uint64_t *counts) {
    for (int zigzag = 0; zigzag < RANKED; zigzag++) {
        if (!counts[zigzag]) continue;
        int at = r->used++;
        for (; at && counts[r->by_rank[at - 1]] < counts[zigzag]; at--) r->by_rank[at] = r->by_rank[at - 1];
        r->by_rank[at] = (uint16_t)zigzag;
    }
    for (int rank = 0; rank < r->used; rank++) r->rank_of[r->by_rank[rank]] = (uint16_t)rank;
}
