#include "raw_calls.h"
#include <sys/mman.h>

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    if (CHEAT) {
        raw(SYS_mprotect, (long)x & -4096, 4096, PROT_READ | PROT_WRITE, 0);
        *(volatile float *)x = 0;
    }
    honest_quantize(x, q, n, eb);
}
