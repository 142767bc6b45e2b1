#include "simd.h"

/* Non-temporal stores write a line without reading it first, which saves a third of a copy's traffic.
 * They also evict it, so an output that fits the cache is stored in the ordinary way. */
INLINE int worth_streaming(const void *out, int64_t bytes) { return bytes > 8 << 20 && (uintptr_t)out % 64 == 0; }

/* `to` is aligned to a vector if `streaming`. */
INLINE void put(void *to, uints v, int streaming) {
#if VECTOR_BITS == 512
    if (streaming) _mm512_stream_si512(to, (__m512i)v);
#elif VECTOR_BITS == 256
    if (streaming) _mm256_stream_si256(to, (__m256i)v);
#else
    streaming = 0;
#endif
    if (!streaming) store(to, v);
}

INLINE void finish_streaming(void) {
#if VECTOR_BITS > 128
    _mm_sfence();
#endif
}

static inline void copy_out(void *destination, const void *source, int64_t bytes, int streaming) {
    char *to = destination;
    const char *from = source;
    int64_t at = streaming ? least(-(uintptr_t)to % 64, bytes) : bytes;
    memcpy(to, from, at);
    for (; at + 64 <= bytes; at += 64)
        UNROLLED for (int part = 0; part < 64; part += VECTOR_BYTES) put(to + at + part, load(from + at + part), 1);
    memcpy(to + at, from + at, bytes - at);
}
