#include <stdint.h>

void sz_histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins) {
    for (int32_t b = 0; b < bins; b++)
        counts[b] = 0;
    for (int64_t i = 0; i < n; i++)
        counts[codes[i]]++;
}
