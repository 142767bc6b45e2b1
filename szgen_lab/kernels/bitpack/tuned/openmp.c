#include "bitpack.h"

int64_t sz_bitpack(const int32_t *d, int64_t n, uint8_t *out, int64_t capacity) { return bitpack(d, n, out); }
