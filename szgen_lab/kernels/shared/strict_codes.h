/* Codes for a block of 32 values, and a mask of the misses: values that their code would not bring
 * back within the bound. Both are exactly what float64 arithmetic gives, but float32 usually decides. */
#include "doubles.h"
#include "planes.h"

enum { CODE_LIMIT = 1 << 27 };

typedef struct {
    double eb, step, inverse;
    float quick_inverse; /* NaN where float32 would overflow or lose bits, which fails every quick test */
} quantizer;

static inline quantizer quantizer_for(double eb) {
    double step = 2 * eb;
    return (quantizer){eb, step, 1 / step, step > 1e-30 && step < 1e30 ? (float)(1 / step) : NAN};
}

#if VALUE_BITS == 32
/* The reciprocal and the rebuilt value are each off by at most 2^-24 of the code, and so is an unfused
 * product. A value further than that from a tie has the float64 code, and is sure to keep the bound. */
INLINE int quick_codes(const float *x, float inverse, uints *codes) {
    ints sure = ~(ints){0};
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        floats v = (floats)load(x + k * LANES), rounded = v * inverse + FLOAT_ROUNDER, code = rounded - FLOAT_ROUNDER;
#if VECTOR_BITS == 512
        floats rest = _mm512_fmsub_ps(v, _mm512_set1_ps(inverse), code), doubt = (floats){0} + 0x1.02p-23f;
#elif VECTOR_BITS == 256
        floats rest = _mm256_fmsub_ps(v, _mm256_set1_ps(inverse), code), doubt = (floats){0} + 0x1.02p-23f;
#else
        floats rest = v * inverse - code, doubt = (floats){0} + 0x1.82p-23f;
#endif
        sure &= (floats)((ints)code & INT32_MAX) * doubt + (floats)((ints)rest & INT32_MAX) < 0.499999f;
        codes[k] = (uints)rounded - FLOAT_ROUNDER_BITS;
    }
    return lane_bits(sure) == (1u << LANES) - 1;
}
#endif

/* Returns the misses. A value that has no code at all (NaN, infinite, too large) is also marked in `codeless`. */
INLINE uint32_t exact_codes(const value_t *x, const quantizer *by, uints *codes, uint32_t *codeless) {
    uint32_t hits = 0, coded = 0;
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        longs rounded[2], in_range[2], hit[2];
        UNROLLED for (int half = 0; half < 2; half++) {
            doubles v = load_doubles(x + k * LANES + half * HALF), steps = v * by->inverse;
            ROUND_HERE(steps);
            steps += DOUBLE_ROUNDER;
            rounded[half] = (longs)steps;
            steps -= DOUBLE_ROUNDER;
            in_range[half] = magnitudes(steps) < (double)CODE_LIMIT;
            hit[half] = magnitudes(as_stored(steps * by->step) - v) <= by->eb;
        }
        codes[k] = low_words(rounded[0], rounded[1]);
        coded |= lane_bits((ints)low_words(in_range[0], in_range[1])) << k * LANES;
        hits |= lane_bits((ints)low_words(hit[0], hit[1])) << k * LANES;
    }
    *codeless = ~coded;
    return ~(hits & coded);
}

INLINE uint32_t strict_codes(const value_t *x, const quantizer *by, uints *codes, uint32_t *codeless) {
#if VALUE_BITS == 32
    *codeless = 0;
    if (__builtin_expect(quick_codes(x, by->quick_inverse, codes), 1)) return 0;
#endif
    return exact_codes(x, by, codes, codeless);
}
