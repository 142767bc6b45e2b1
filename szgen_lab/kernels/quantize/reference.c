#include <math.h>
#include <stdint.h>

void sz_quantize(const value_t *x, int32_t *q, int64_t n, double eb) {
    for (int64_t i = 0; i < n; i++)
        q[i] = (int32_t)rint(x[i] / (2 * eb));
}
