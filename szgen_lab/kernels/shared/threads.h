#include "simd.h"
#include <omp.h>
#include <sched.h>
#include <stdatomic.h>

/* Below this many values, waking the threads costs more than they save. */
enum { PARALLEL_VALUES = 1 << 15 };

typedef struct { int64_t begin, end; } range;

/* This thread's share of [begin, end), cut at multiples of 64 so that no two threads write one cache line. */
static inline range my_share(int64_t begin, int64_t end) {
    int64_t thread = omp_get_thread_num(), each = (end - begin) / omp_get_num_threads() + 64;
    int64_t from = thread ? (begin + each * thread) & ~63LL : begin, to = (begin + each * (thread + 1)) & ~63LL;
    if (thread == omp_get_num_threads() - 1) to = end;
    return (range){least(from, end), least(to, end)};
}

/* Gives chunks of unknown size their places in one stream, in order, without a second pass over the input. */
typedef struct {
    _Alignas(64) atomic_llong claimed;
    _Alignas(64) atomic_llong placed;
    int64_t size;
} chunk_queue;

INLINE int64_t claim_chunk(chunk_queue *queue) { return atomic_fetch_add(&queue->claimed, 1); }

static inline int64_t place_chunk(chunk_queue *queue, int64_t chunk, int64_t bytes) {
    for (int spins = 0; atomic_load_explicit(&queue->placed, memory_order_acquire) != chunk; spins++)
        if (spins > 2000) sched_yield();
    int64_t offset = queue->size;
    queue->size += bytes;
    atomic_store_explicit(&queue->placed, chunk + 1, memory_order_release);
    return offset;
}
