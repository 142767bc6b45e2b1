/* Counting is bound by increments, not by memory. Residual codes crowd around one value, so two
 * neighbours that both lie in a window around it are counted by one increment in a table of pairs. */
#include "../../shared/threads.h"

/* Rows of pairs are padded so that they fall in different cache sets. Replicas keep equal
 * neighbours from waiting for each other's increment. */
enum { WINDOW = 128, PAIR_ROW = WINDOW + 16, PAIR_TABLE = WINDOW * PAIR_ROW + 8, REPLICAS = 4 };
enum { GROUP = 64, GROUP_VECTORS = GROUP / 2 / LANES, BATCH = 16 };
typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES)));

static int window_start(const uint16_t *codes, int64_t n) {
    enum { SAMPLES = 31 };
    uint16_t sorted[SAMPLES];
    for (int k = 0; k < SAMPLES; k++) {
        int at = k;
        uint16_t code = codes[n * k / SAMPLES];
        for (; at && sorted[at - 1] > code; at--) sorted[at] = sorted[at - 1];
        sorted[at] = code;
    }
    return (int)least(most(sorted[SAMPLES / 2] - WINDOW / 2, 0), 65536 - WINDOW);
}

static void count_singly(const uint16_t *codes, int64_t n, uint32_t *singles, int64_t stride) {
    for (int64_t i = 0; i + REPLICAS <= n; i += REPLICAS)
        UNROLLED for (int replica = 0; replica < REPLICAS; replica++) singles[replica * stride + codes[i + replica]]++;
    for (int left = n % REPLICAS; left; left--) singles[codes[n - left]]++;
}

/* Returns how many codes it took: whole batches. */
static int64_t count_pairs(const uint16_t *codes, int64_t n, uint32_t *singles, int64_t stride, int32_t bins) {
    uint32_t *pairs = zeroed(2 * 4 * PAIR_TABLE);
    uint16_t start = (uint16_t)window_start(codes, n);
    int64_t i = 0;
    while (i + BATCH * GROUP <= n) {
        uint32_t cells[BATCH * GROUP / 2], *end = cells;
        for (int group = 0; group < BATCH; group++, i += GROUP) {
            uints all = {0}, unlike = {0}, first = splat(codes[i] * 0x10001u);
            UNROLLED for (int k = 0; k < GROUP_VECTORS; k++) {
                prefetch_ahead(codes + i + 2 * LANES * k);
                uints two = load(codes + i + 2 * LANES * k), within = (uints)((shorts)two - start);
                all |= within, unlike |= two ^ first;
                store(end + LANES * k, (within >> 16) * PAIR_ROW + (within & 0xffff));
            }
            if (!lane_bits(unlike != 0)) singles[codes[i]] += GROUP;
            else if (lane_bits((all & ~((WINDOW - 1) * 0x10001u)) != 0)) count_singly(codes + i, GROUP, singles, stride);
            else end += GROUP / 2;
        }
        for (const uint32_t *cell = cells; cell < end; cell += 16)
            UNROLLED for (int k = 0; k < 16; k++) pairs[k % 2 * PAIR_TABLE + cell[k]]++;
    }
    int used = (int)least(WINDOW, bins - start);
    for (int second = 0; second < used; second++) {
        uint32_t in_row = 0;
        for (int first = 0; first < used; first++) {
            uint32_t count = pairs[second * PAIR_ROW + first] + pairs[PAIR_TABLE + second * PAIR_ROW + first];
            singles[start + first] += count, in_row += count;
        }
        singles[start + second] += in_row;
    }
    free(pairs);
    return i;
}

static void histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins) {
    memset(counts, 0, 4 * (size_t)bins);
#pragma omp parallel if (n > PARALLEL_VALUES + 8 * bins)
    {
        range mine = my_share(0, n);
        int64_t stride = bins + 24, i = mine.begin;
        uint32_t *singles = zeroed(4 * REPLICAS * stride);
        if (mine.end - i > PARALLEL_VALUES) i += count_pairs(codes + i, mine.end - i, singles, stride, bins);
        count_singly(codes + i, mine.end - i, singles, stride);
        for (int replica = 1; replica < REPLICAS; replica++)
            for (int32_t bin = 0; bin < bins; bin++) singles[bin] += singles[replica * stride + bin];
#pragma omp critical
        for (int32_t bin = 0; bin < bins; bin++) counts[bin] += singles[bin];
        free(singles);
    }
}
