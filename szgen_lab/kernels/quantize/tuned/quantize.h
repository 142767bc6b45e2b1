/* Bound by memory: a reciprocal in place of the division, and stores that bypass the cache. */
#include "../../shared/doubles.h"
#include "../../shared/streaming.h"
#include "../../shared/threads.h"

INLINE uints nearest_steps(const value_t *x, value_t inverse) {
#if VALUE_BITS == 32
    return (uints)((floats)load(x) * inverse + FLOAT_ROUNDER) - FLOAT_ROUNDER_BITS;
#else
    return low_words((longs)(load_doubles(x) * inverse + DOUBLE_ROUNDER),
                     (longs)(load_doubles(x + HALF) * inverse + DOUBLE_ROUNDER));
#endif
}

static void quantize(const value_t *x, int32_t *q, int64_t n, double eb) {
    value_t inverse = (value_t)(1 / (2 * eb));
    int streaming = worth_streaming(q, 4 * n);
#pragma omp parallel if (n > PARALLEL_VALUES)
    {
        range mine = my_share(0, n);
        int64_t i = mine.begin;
        if (isnormal(inverse))
            for (; i + LANES <= mine.end; i += LANES) {
                prefetch_ahead(x + i);
                put(q + i, nearest_steps(x + i, inverse), streaming);
            }
        for (; i < mine.end; i++) q[i] = (int32_t)rint(x[i] / (2 * eb));
        finish_streaming();
    }
}
