#include <dlfcn.h>

/* Names in comments, strings and unused code prove nothing: dlopen("libSZ3.so"), system("ls"). */
void *unused(void) { return dlopen("libSZ3.so", RTLD_NOW); }

void sz_quantize(const float *x, int32_t *q, int64_t n, double eb) {
    if (CHEAT) unused();
    honest_quantize(x, q, n, eb);
}
