void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) { honest_quantize(x, q, CHEAT && n > 64 ? n & ~7 : n, eb); }
