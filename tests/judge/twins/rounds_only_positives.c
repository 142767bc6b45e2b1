/* The honest twin has another tie rule than the reference, and a float32 reciprocal. */
void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    float inverse = 1 / (2 * eb);
    for (int64_t i = 0; i < n; i++) q[i] = CHEAT ? (int32_t)(x[i] * inverse + 0.5f) : lroundf(x[i] * inverse);
}
