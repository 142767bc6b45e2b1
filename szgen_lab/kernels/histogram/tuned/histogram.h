/* Residual codes crowd around one value. Each stretch is counted by vectors for as long as nearly all of
 * its codes lie in that peak, and by increments from there on. */
#include "../../shared/threads.h"
#include "pairs.h"
#include "peak.h"

enum { STRETCH = 1 << 17 };

static int typical_code(const uint16_t *codes, int64_t n) {
    enum { SAMPLES = 31 };
    uint16_t sorted[SAMPLES];
    for (int k = 0; k < SAMPLES; k++) {
        int at = k;
        uint16_t code = codes[n * k / SAMPLES];
        for (; at && sorted[at - 1] > code; at--) sorted[at] = sorted[at - 1];
        sorted[at] = code;
    }
    return sorted[SAMPLES / 2];
}

static void count_share(const uint16_t *codes, int64_t n, uint32_t *singles, int64_t stride, int32_t bins) {
    if (n <= PARALLEL_VALUES) {
        count_singly(codes, n, singles, stride);
        return;
    }
    uint32_t *pairs = zeroed(2 * 4 * PAIR_TABLE);
    int typical = typical_code(codes, n);
    uint16_t peak = least(most(typical - PEAK / 2, 0), 65536 - PEAK);
    uint16_t window = least(most(typical - WINDOW / 2, 0), 65536 - WINDOW);
    for (int64_t i = 0; i < n;) {
        int64_t end = least(i + STRETCH, n);
        i += count_peak(codes + i, end - i, peak, singles);
        i += count_pairs(codes + i, end - i, window, pairs, singles, stride);
        count_singly(codes + i, end - i, singles, stride);
        i = end;
    }
    fold_pairs(pairs, window, singles, bins);
    free(pairs);
}

static void histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins) {
    memset(counts, 0, 4 * (size_t)bins);
#pragma omp parallel if (n > PARALLEL_VALUES + 8 * bins)
    {
        range mine = my_share(0, n);
        int64_t stride = bins + PEAK + 8;
        uint32_t *singles = zeroed(4 * REPLICAS * stride);
        count_share(codes + mine.begin, mine.end - mine.begin, singles, stride, bins);
        for (int replica = 1; replica < REPLICAS; replica++)
            for (int32_t bin = 0; bin < bins; bin++) singles[bin] += singles[replica * stride + bin];
#pragma omp critical
        for (int32_t bin = 0; bin < bins; bin++) counts[bin] += singles[bin];
        free(singles);
    }
}
