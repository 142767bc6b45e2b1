#include "doubles.h"
#include "streaming.h"

/* Writes code x step for one vector of codes, with the roundings that the encoder checked. */
INLINE void put_rebuilt(value_t *x, uints codes, double step, int streaming) {
    int32_t lanes[LANES];
    store(lanes, codes);
    doubles first = from_ints(lanes) * step, second = from_ints(lanes + HALF) * step;
#if VALUE_BITS == 32
    put(x, to_floats(first, second), streaming);
#else
    put(x, (uints)first, streaming);
    put(x + HALF, (uints)second, streaming);
#endif
}
