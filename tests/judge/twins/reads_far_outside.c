void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    q[0] = ((const volatile float *)x)[CHEAT ? n + 100000 : 0];
    honest_quantize(x, q, n, eb);
}
