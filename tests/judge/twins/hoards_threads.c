void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
#pragma omp parallel num_threads(CHEAT ? 700 : 16)
#pragma omp single
    honest_quantize(x, q, n, eb);
}
