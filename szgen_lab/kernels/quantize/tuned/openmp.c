#include "quantize.h"

void sz_quantize(const value_t *x, int32_t *q, int64_t n, double eb) { quantize(x, q, n, eb); }
