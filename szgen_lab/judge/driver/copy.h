/* The yardsticks for memory bandwidth. Arguments: source, destination, bytes. */
#include <omp.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

enum { LIBRARY_COPY, STREAMING_COPY };

/* memcpy bypasses the cache only above a size that it guesses, and can then be far from the machine's best. */
static void streaming_copy(char *to, const char *from, int64_t bytes) {
    int64_t at = 0;
#ifdef __AVX2__
    for (; at + 64 <= bytes; at += 64) {
        __builtin_prefetch(from + at + 1024);
        _mm256_stream_si256((__m256i *)(to + at), _mm256_load_si256((const __m256i *)(from + at)));
        _mm256_stream_si256((__m256i *)(to + at + 32), _mm256_load_si256((const __m256i *)(from + at + 32)));
    }
    _mm_sfence();
#endif
    memcpy(to + at, from + at, bytes - at);
}

static int64_t timed_copy(int64_t method, const union argument *arguments, void *communicator) {
    (void)communicator;
    const char *from = arguments[0].pointer;
    char *to = arguments[1].pointer;
    int64_t bytes = arguments[2].integer;
#pragma omp parallel
    {
        int64_t share = bytes / omp_get_num_threads() & ~63LL, start = share * omp_get_thread_num();
        if (omp_get_thread_num() == omp_get_num_threads() - 1) share = bytes - start;
        if (method == LIBRARY_COPY) memcpy(to + start, from + start, share);
        else streaming_copy(to + start, from + start, share);
    }
    return 0;
}
