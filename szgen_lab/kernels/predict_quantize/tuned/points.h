/* The task, and one point at a time for fields too thin to fill a wavefront. */
#include "../../shared/value_lanes.h"

enum { RADIUS = 32768, STEP_BITS = 9, MAX_EXPONENT = VALUE_BITS == 32 ? 128 : 1024 };

typedef struct {
    const value_t *x, *halo; /* the rebuilt plane before the first, or NULL */
    value_t *rebuilt;
    uint16_t *codes;
    int64_t nz, ny, nx, plane;
    value_t step, inverse, limit;
} task;

static task task_of(const value_t *x, uint16_t *codes, value_t *rebuilt, int64_t nz, int64_t ny, int64_t nx,
                    double eb) {
    int exponent;
    double clamped = fmin(fmax(2 * eb, ldexp(1, 2 - MAX_EXPONENT)), ldexp(1, MAX_EXPONENT - 16));
    double fraction = frexp(clamped, &exponent);
    value_t step = ldexp(floor(ldexp(fraction, STEP_BITS)), exponent - STEP_BITS);
    /* An axis of length 1 adds only zeros to a prediction, so another may take its place. */
    if (nx == 1) nx = ny, ny = 1;
    return (task){x, NULL, rebuilt, codes, nz, ny, nx, ny * nx, step, 1 / step, error_limit(eb)};
}

INLINE const value_t *plane_before(const task *t, int64_t z) { return z ? t->rebuilt + (z - 1) * t->plane : t->halo; }

INLINE value_t quantize_point(const task *t, int64_t i, value_t prediction) {
    value_t x = t->x[i], steps = (x - prediction) * t->inverse;
    value_t q = VALUE_BITS == 32 ? rintf(steps) : rint(steps), nearest = prediction + q * t->step;
    /* A branch, since a select would make the next point wait for the test. */
    if (__builtin_expect(fabs(q) < RADIUS && fabs(nearest - x) <= t->limit, 1)) {
        t->codes[i] = (uint16_t)((int)q + RADIUS);
        return t->rebuilt[i] = nearest;
    }
    t->codes[i] = 0;
    return t->rebuilt[i] = x;
}

INLINE value_t difference(const value_t *plane, int64_t at, int64_t column) {
    return !plane || at < 0 ? 0 : column ? plane[at] - plane[at - 1] : plane[at];
}

/* Positions [begin, end) of every plane. */
static void point_by_point(const task *given, int64_t begin, int64_t end) {
    const task copy = *given, *t = &copy; /* which no store can alias */
    if (t->plane == 1) {
        value_t previous = t->halo ? *t->halo : 0;
        for (int64_t z = 0; z < t->nz; z++) previous = quantize_point(t, z, previous);
        return;
    }
    for (int64_t z = 0, first_column = begin % t->nx; z < t->nz; z++) {
        const value_t *here = t->rebuilt + z * t->plane, *before = plane_before(t, z);
        value_t left = first_column ? here[begin - 1] : 0;
        for (int64_t at = begin, column = first_column; at < end; at++) {
            value_t behind = difference(before, at, column) - difference(before, at - t->nx, column);
            left = quantize_point(t, z * t->plane + at, left + (difference(here, at - t->nx, column) + behind));
            if (++column == t->nx) column = 0, left = 0;
        }
    }
}
