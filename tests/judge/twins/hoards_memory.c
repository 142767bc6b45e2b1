#include <stdlib.h>

/* Reserving is free; only touched memory counts. */
void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    volatile char *scratch = malloc(2LL << 30);
    for (int64_t at = 0; at < (CHEAT ? 2LL << 30 : 1 << 20); at += 4096) scratch[at] = 1;
    for (volatile int wait = CHEAT; wait;) {}
    free((void *)scratch);
    honest_quantize(x, q, n, eb);
}
