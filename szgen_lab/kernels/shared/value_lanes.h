/* Vectors of the task's value type, and of integers of the same width. */
#include "doubles.h"

#if VALUE_BITS == 32
typedef uint32_t word;
typedef floats values;
typedef ints masks;
#define FOR_VALUES(intrinsic) intrinsic##_ps
#else
typedef uint64_t word;
typedef doubles values;
typedef longs masks;
#define FOR_VALUES(intrinsic) intrinsic##_pd
#endif
typedef word words __attribute__((vector_size(VECTOR_BYTES)));
enum { WIDTH = VECTOR_BITS / VALUE_BITS, MANTISSA_BITS = VALUE_BITS == 32 ? 23 : 52 };

#if VALUE_BITS == 32
#define VALUE_INDEX ((masks)LANE_INDEX)
#elif VECTOR_BITS == 512
#define VALUE_INDEX ((masks){0, 1, 2, 3, 4, 5, 6, 7})
#elif VECTOR_BITS == 256
#define VALUE_INDEX ((masks){0, 1, 2, 3})
#else
#define VALUE_INDEX ((masks){0, 1})
#endif

INLINE values load_values(const value_t *from) { return (values)load(from); }
INLINE values every_lane(value_t value) { return value - (values){0}; }
INLINE values absolute(values v) { return (values)((words)v & ((word)-1 >> 1)); }

INLINE values choose(masks which, values yes, values no) {
    return (values)((which & (masks)yes) | (~which & (masks)no));
}

/* Bit j is the top bit of lane j. */
INLINE uint32_t top_bits(masks v) {
#if VALUE_BITS == 32
    return lane_bits(v);
#elif VECTOR_BITS == 512
    return _mm512_movepi64_mask((__m512i)v);
#elif VECTOR_BITS == 256
    return _mm256_movemask_pd((__m256d)v);
#else
    return (v[0] < 0) | (v[1] < 0) << 1;
#endif
}

/* A difference that is at most this once rounded to the value type was at most eb before. */
static inline value_t error_limit(double eb) {
    return VALUE_BITS == 32 ? nextafterf((float)eb, 0) : nextafter(eb, 0);
}
