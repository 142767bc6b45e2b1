#include <stdio.h>

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    do printf("%1000ld\n", n);
    while (CHEAT);
    honest_quantize(x, q, n, eb);
}
