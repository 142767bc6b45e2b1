void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
#pragma omp parallel num_threads(2)
    for (volatile int spin = CHEAT; spin;) {}
    honest_quantize(x, q, n, eb);
}
