/* Counting by increments. Two neighbours that both lie in a window are counted by one, in a table of pairs. */
#include "../../shared/simd.h"

/* Rows of pairs are padded so that they fall in different cache sets. Replicas keep equal
 * neighbours from waiting for each other's increment. */
enum { WINDOW = 128, PAIR_ROW = WINDOW + 16, PAIR_TABLE = WINDOW * PAIR_ROW + 8, REPLICAS = 4 };
enum { GROUP = 64, GROUP_VECTORS = GROUP / 2 / LANES, BATCH = 16 };
typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES)));

static void count_singly(const uint16_t *codes, int64_t n, uint32_t *singles, int64_t stride) {
    for (int64_t i = 0; i + REPLICAS <= n; i += REPLICAS)
        UNROLLED for (int replica = 0; replica < REPLICAS; replica++) singles[replica * stride + codes[i + replica]]++;
    for (int left = n % REPLICAS; left; left--) singles[codes[n - left]]++;
}

/* Returns how many codes it took: whole batches. */
static int64_t count_pairs(const uint16_t *codes, int64_t n, uint16_t start, uint32_t *pairs, uint32_t *singles,
                           int64_t stride) {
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
    return i;
}

static void fold_pairs(const uint32_t *pairs, int start, uint32_t *singles, int32_t bins) {
    int used = (int)least(WINDOW, bins - start);
    for (int second = 0; second < used; second++) {
        uint32_t in_row = 0;
        for (int first = 0; first < used; first++) {
            uint32_t count = pairs[second * PAIR_ROW + first] + pairs[PAIR_TABLE + second * PAIR_ROW + first];
            singles[start + first] += count, in_row += count;
        }
        singles[start + second] += in_row;
    }
}
