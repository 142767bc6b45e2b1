/* Vectors of the value type. Loops over them run past their ends, so every array has SPARE elements more. */
#include "../../shared/doubles.h"
#include <float.h>

enum { WIDTH = VECTOR_BYTES / sizeof(value_t), SPARE = 128 };
typedef value_t values __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t value_codes __attribute__((vector_size(4 * WIDTH)));

#if VALUE_BITS == 32
typedef ints value_bits;
#define EPSILON FLT_EPSILON
#define LARGEST FLT_MAX
#define SIGN_BIT INT32_MIN
#define VALUE_INDEX ((value_bits)LANE_INDEX)
#else
typedef longs value_bits;
#define EPSILON DBL_EPSILON
#define LARGEST DBL_MAX
#define SIGN_BIT INT64_MIN
#define VALUE_INDEX ((value_bits)LANE_INDEX >> 33)
#endif

INLINE values load_values(const value_t *from) { return (values)load(from); }
INLINE void store_values(value_t *to, values v) { store(to, (uints)v); }
INLINE values absolute(values v) { return (values)((value_bits)v & ~SIGN_BIT); }
INLINE int any_lane(value_bits mask) { return lane_bits((ints)mask) != 0; }

INLINE values choose(value_bits mask, values yes, values no) {
    return (values)(((value_bits)yes & mask) | ((value_bits)no & ~mask));
}

/* `limit` where `v` is NaN. */
INLINE values capped(values v, values limit) { return choose(v < limit, v, limit); }

/* As rint. From 1 / EPSILON on, every value is an integer. */
INLINE values nearest(values v) {
    values rounder = choose(absolute(v) < 1 / EPSILON, (values){0} + 1 / EPSILON, (values){0});
    rounder = (values)((value_bits)rounder | ((value_bits)v & SIGN_BIT));
    return v + rounder - rounder;
}

INLINE value_codes load_codes(const int32_t *from) {
    value_codes codes;
    memcpy(&codes, from, sizeof codes);
    return codes;
}

INLINE void copy_values(value_t *to, const value_t *from, int n) {
    for (int i = 0; i < n; i += WIDTH) {
        values v = load_values(from + i);
        ROUND_HERE(v); /* or GCC calls memcpy for each short row */
        store_values(to + i, v);
    }
}
