/* Values to codes and back. The encoder rebuilds each value just as the decoder will, so the bound is strict.
 * There are two arithmetics: the quick one stays in the value type, and the exact one is float64. */
#include "doubles.h"
#include "streaming.h"

enum { CODE_LIMIT = 1 << 27 };

typedef struct {
    double eb, step, inverse;
    float quick_inverse, step_high, step_low; /* the step as the sum of two floats */
    uint32_t largest_error;                   /* the bits of a float below eb; all set where float32 will not do */
} quantizer;

static inline quantizer quantizer_for(double eb) {
    quantizer by = {eb, 2 * eb, 1 / (2 * eb), 0, 0, 0, ~0u};
    if (isinf(by.inverse)) by.inverse = 0; /* all take the code 0, which serves the smallest values */
    if (eb > 1e-25 && eb < 1e25) {
        volatile float high = (float)by.step; /* so that no optimiser skips this rounding */
        float bound = (float)eb;
        by.quick_inverse = (float)by.inverse, by.step_high = high, by.step_low = (float)(by.step - high);
        memcpy(&by.largest_error, &bound, 4);
        by.largest_error -= 2;
    }
    return by;
}

/* Returns the misses: values that their code would not bring back within the bound.
 * A value that has no code at all (NaN, infinite, too large) is also marked in `codeless`. */
INLINE uint32_t exact_codes(const value_t *x, const quantizer *by, uints *codes, uint32_t *codeless) {
    uint32_t hits = 0, coded = 0;
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        longs rounded[2];
        UNROLLED for (int half = 0; half < 2; half++) {
            int at = k * LANES + half * HALF;
            doubles v = load_doubles(x + at), steps = v * by->inverse;
            ROUND_HERE(steps);
            steps += DOUBLE_ROUNDER;
            rounded[half] = (longs)steps;
            steps -= DOUBLE_ROUNDER;
            coded |= at_most(magnitudes(steps), CODE_LIMIT - 1) << at;
            hits |= at_most(magnitudes(as_stored(steps * by->step) - v), by->eb) << at;
        }
        codes[k] = low_words(rounded[0], rounded[1]);
    }
    *codeless = ~coded;
    return ~(hits & coded);
}

INLINE void put_exact(value_t *x, uints codes, const quantizer *by, int streaming) {
    doubles first = from_ints(codes, 0) * by->step, second = from_ints(codes, 1) * by->step;
#if VALUE_BITS == 32
    put(x, to_floats(first, second), streaming);
#else
    put(x, (uints)first, streaming);
    put(x + HALF, (uints)second, streaming);
#endif
}

#if VALUE_BITS == 32
INLINE floats fused(floats a, float b, floats c) {
#if VECTOR_BITS == 512
    return _mm512_fmadd_ps(a, _mm512_set1_ps(b), c);
#elif VECTOR_BITS == 256
    return _mm256_fmadd_ps(a, _mm256_set1_ps(b), c);
#else
    return (floats){fmaf(a[0], b, c[0]), fmaf(a[1], b, c[1]), fmaf(a[2], b, c[2]), fmaf(a[3], b, c[3])};
#endif
}

INLINE floats quickly_rebuilt(uints codes, const quantizer *by) {
    floats steps = __builtin_convertvector((ints)codes, floats);
    return fused(steps, by->step_high, steps * by->step_low);
}

/* A margin's top bit is set where the value misses. Rounding is monotonic, so an error that
 * rounds to less than eb is less than eb; and as bits, NaN is larger than any number. */
INLINE void quick_codes(const float *x, const quantizer *by, uints *codes, uints *margins) {
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        floats v = (floats)load(x + k * LANES);
        codes[k] = (uints)fused(v, by->quick_inverse, (floats){0} + FLOAT_ROUNDER) - FLOAT_ROUNDER_BITS;
        margins[k] = by->largest_error - ((uints)(quickly_rebuilt(codes[k], by) - v) & INT32_MAX);
    }
}

INLINE void put_quick(float *x, uints codes, const quantizer *by, int streaming) {
    put(x, (uints)quickly_rebuilt(codes, by), streaming);
}
#else
INLINE void quick_codes(const value_t *x, const quantizer *by, uints *codes, uints *margins) {
    uint32_t codeless, misses = exact_codes(x, by, codes, &codeless);
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) margins[k] = misses << (31 - k * LANES - LANE_INDEX);
}

INLINE void put_quick(value_t *x, uints codes, const quantizer *by, int streaming) { put_exact(x, codes, by, streaming); }
#endif
