/* A wavefront in vector lanes. Lane k walks plane z + k of a stack of planes in memory order, k positions behind
 * lane 0, so all that it needs from the plane before is what lane k - 1 computed one tick earlier. */
#include "points.h"
#include "../../shared/threads.h"

enum { STACK = 32, VECTORS = STACK / WIDTH, TILE = 128, LINE = 64 / sizeof(value_t) };
typedef uint16_t short_codes __attribute__((vector_size(2 * WIDTH)));
#define ROUNDER (VALUE_BITS == 32 ? (value_t)FLOAT_ROUNDER : (value_t)DOUBLE_ROUNDER)

/* The differences along x that one tick saw, in each lane's own plane and in the plane before. */
typedef struct { values own[VECTORS], behind[VECTORS]; } differences;

typedef struct {
    values rebuilt[VECTORS], difference[VECTORS];
    masks column[VECTORS];
    int64_t slot;
} front;

/* TILE ticks of a stack, with the skew taken out. Planes may be a power of two apart, and would evict one another. */
typedef struct {
    _Alignas(64) value_t values[STACK][TILE], halo_differences[TILE];
    uint16_t codes[STACK][TILE];
} tile;

INLINE int fills_wavefront(const task *t) {
    /* With fewer rows, a row of differences would be larger than the field. */
    return t->nz >= 3 && t->plane >= 8 && (t->ny == 1 || (t->nz * t->ny >= 2 * STACK && t->nx < INT32_MAX));
}

static differences *new_row(const task *t) { return t->ny > 1 ? zeroed(t->nx * sizeof(differences)) : NULL; }

INLINE void transpose(values v[WIDTH]) {
    UNROLLED for (int by = 1; by < WIDTH; by *= 2) {
        masks upper = (VALUE_INDEX & by) != 0, order = VALUE_INDEX + (upper & (WIDTH - by));
        UNROLLED for (int i = 0; i < WIDTH; i++)
            if (!(i & by)) {
                values a = v[i], b = v[i + by];
                v[i] = __builtin_shuffle(a, b, order);
                v[i + by] = __builtin_shuffle(a, b, order + by);
            }
    }
}

INLINE values rounded(values v) {
#if VECTOR_BITS == 512
    return FOR_VALUES(_mm512_roundscale)(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#elif VECTOR_BITS == 256
    return FOR_VALUES(_mm256_round)(v, _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
#else
    ROUND_HERE(v);
    return v + ROUNDER - ROUNDER;
#endif
}

/* Replaces `x` by its rebuilt values, and returns their codes in the lanes' low bits. A lane whose limit is
 * negative keeps its value. */
INLINE values quantize_lanes(const task *t, values *x, values prediction, values limits) {
    values q = rounded((*x - prediction) * t->inverse), nearest = prediction + q * t->step;
    values codes = q + (ROUNDER + RADIUS), error = absolute(nearest - *x);
#if VECTOR_BITS == 512
#if VALUE_BITS == 32
#define COMPARE _mm512_mask_cmp_ps_mask
#else
#define COMPARE _mm512_mask_cmp_pd_mask
#endif
    __mmask16 good = COMPARE(COMPARE(-1, absolute(q), every_lane(RADIUS), _CMP_LT_OQ), error, limits, _CMP_LE_OQ);
    *x = FOR_VALUES(_mm512_mask_mov)(*x, good, nearest);
    return FOR_VALUES(_mm512_maskz_mov)(good, codes);
#else
    masks good = (absolute(q) < (value_t)RADIUS) & (error <= limits);
    *x = choose(good, nearest, *x);
    return (values)((masks)codes & good);
#endif
}

/* WIDTH ticks. At the first, the lanes up to `started` have reached their range; the others replay rebuilt values. */
INLINE void advance(const task *t, front *f, differences *row, tile *staged, int at, int started, int replaying) {
    values x[VECTORS][WIDTH], codes[VECTORS][WIDTH];
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        UNROLLED for (int k = 0; k < WIDTH; k++) x[v][k] = load_values(&staged->values[v * WIDTH + k][at]);
        transpose(x[v]);
    }
    for (int tick = 0; tick < WIDTH; tick++) {
        values carried = every_lane(staged->halo_differences[at + tick]);
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            values behind = __builtin_shuffle(carried, f->difference[v], VALUE_INDEX + (WIDTH - 1));
            values left = f->rebuilt[v], change = behind;
            carried = f->difference[v];
            if (row) {
                left = (values)((masks)left & (f->column[v] != 0));
                f->column[v] = (f->column[v] + 1) & (f->column[v] != (int32_t)(t->nx - 1));
                change = row[f->slot].own[v] + (behind - row[f->slot].behind[v]);
            }
            values limits = (values)((masks)every_lane(t->limit) | (VALUE_INDEX + v * WIDTH > started + tick));
            if (!replaying) codes[v][tick] = quantize_lanes(t, &x[v][tick], left + change, limits);
            f->rebuilt[v] = x[v][tick];
            f->difference[v] = x[v][tick] - left;
            if (row) row[f->slot].own[v] = f->difference[v], row[f->slot].behind[v] = behind;
        }
        if (row && ++f->slot == t->nx) f->slot = 0;
    }
    if (replaying) return;
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        transpose(x[v]);
        transpose(codes[v]);
        UNROLLED for (int k = 0; k < WIDTH; k++) {
            short_codes narrow = __builtin_convertvector((words)codes[v][k], short_codes);
            store(&staged->values[v * WIDTH + k][at], (uints)x[v][k]);
            memcpy(&staged->codes[v * WIDTH + k][at], &narrow, sizeof narrow);
        }
    }
}

/* The part of `wanted` that a tile's row holds, if it starts at position `first`. */
INLINE range overlap(int64_t first, range wanted) {
    return (range){most(first, wanted.begin), least(first + TILE, wanted.end)};
}

INLINE void copy_row(void *to, const void *from, int64_t count, int size) {
    if (count < TILE) memcpy(to, from, count * size);
    else
        UNROLLED for (int at = 0; at < TILE * size; at += VECTOR_BYTES)
            store((char *)to + at, load((const char *)from + at));
}

INLINE void fetch(value_t *row, int64_t first, const value_t *plane, range wanted) {
    range part = overlap(first, wanted);
    if (part.begin < part.end)
        copy_row(row + (part.begin - first), plane + part.begin, part.end - part.begin, sizeof *row);
}

static void stage(const task *t, int64_t z, int planes, int64_t time, range wanted, tile *staged) {
    for (int k = 0; k < planes; k++) {
        int64_t first = time - k, plane = (z + k) * t->plane;
        if (first < 0) memset(staged->values[k], 0, -first * sizeof(value_t));
        fetch(staged->values[k], first, t->rebuilt + plane, (range){0, wanted.begin});
        fetch(staged->values[k], first, t->x + plane, wanted);
    }
    const value_t *halo = plane_before(t, z);
    int64_t end = least(time + TILE, wanted.end);
    if (!halo) return;
    for (int64_t at = most(time, 1); at < end; at++) staged->halo_differences[at - time] = halo[at] - halo[at - 1];
    for (int64_t at = (time + t->nx - 1) / t->nx * t->nx; at < end; at += t->nx)
        staged->halo_differences[at - time] = halo[at];
}

static void unstage(const task *t, int64_t z, int planes, int64_t time, range wanted, const tile *staged) {
    for (int k = 0; k < planes; k++) {
        range done = overlap(time - k, wanted);
        int64_t to = (z + k) * t->plane + done.begin, from = done.begin - (time - k), count = done.end - done.begin;
        if (count <= 0) continue;
        copy_row(t->rebuilt + to, &staged->values[k][from], count, sizeof(value_t));
        copy_row(t->codes + to, &staged->codes[k][from], count, sizeof(uint16_t));
    }
}

/* Hardware prefetchers do not follow three arrays in this many planes. Each call takes its share of a tile. */
INLINE void prefetch_share(const task *t, int64_t tile_start, int at) {
    UNROLLED for (int k = 0; k < STACK * WIDTH / LINE; k++) {
        int lane = at % LINE / WIDTH * (STACK * WIDTH / LINE) + k;
        uintptr_t i = tile_start + lane * (t->plane - 1) + at / LINE * LINE;
        __builtin_prefetch((const void *)((uintptr_t)t->x + i * sizeof(value_t)), 0, 2);
        __builtin_prefetch((const void *)((uintptr_t)t->rebuilt + i * sizeof(value_t)), 0, 2);
        __builtin_prefetch((const void *)((uintptr_t)t->codes + i * sizeof(uint16_t)), 0, 2);
    }
}

/* How far a stack's last plane is rebuilt. */
typedef struct { _Alignas(64) atomic_llong position; } progress;

INLINE void await(progress *other, int64_t position) {
    for (int spins = 0; atomic_load_explicit(&other->position, memory_order_acquire) < position; spins++)
        if (spins > 2000) sched_yield();
}

/* Positions `wanted` of the stack from plane z on. Earlier positions are rebuilt already, and a row of them is
 * replayed to recover the differences. With `mine`, the stack keeps behind the one before it, at `mine - 1`. */
static void sweep(const task *given, int64_t z, range wanted, differences *row, tile *staged, progress *mine) {
    const task copy = *given, *t = &copy; /* which no store can alias */
    int planes = least(STACK, t->nz - z);
    int64_t start = most(wanted.begin - 1 - (row ? t->nx : 0), 0), stop = wanted.end + planes - 1;
    front f = {0};
    if (row) {
        if (start == 0) memset(row, 0, t->nx * sizeof *row);
        for (int64_t k = 0, column = start % t->nx; k < STACK; k++, column = (column ? column : t->nx) - 1)
            f.column[k / WIDTH][k % WIDTH] = column;
    }
    if (!plane_before(t, z)) memset(staged->halo_differences, 0, sizeof staged->halo_differences);

    for (int64_t time = start; time < stop; time += TILE) {
        if (mine && z) await(mine - 1, least(time + TILE, wanted.end));
        stage(t, z, planes, time, wanted, staged);
        int64_t next = time + TILE < stop ? z * t->plane + time + TILE : (z + STACK) * t->plane + start;
        for (int at = 0; at < least(TILE, stop - time); at += WIDTH) {
            int started = most(least(time + at - wanted.begin, STACK), -WIDTH);
            prefetch_share(t, next, at);
            if (!row) advance(t, &f, NULL, staged, at, started, 0);
            else if (started == -WIDTH) advance(t, &f, row, staged, at, started, 1);
            else advance(t, &f, row, staged, at, started, 0);
        }
        unstage(t, z, planes, time, wanted, staged);
        if (mine) atomic_store_explicit(&mine->position, time + TILE - (planes - 1), memory_order_release);
    }
}
