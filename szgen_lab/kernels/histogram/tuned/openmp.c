#include "histogram.h"

void sz_histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins) { histogram(codes, n, counts, bins); }
