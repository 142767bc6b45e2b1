/* One flat pass, whatever the row length: lane masks stand in for the boundary tests, so that every
 * store is a whole aligned vector that can bypass the cache. */
#include "../../shared/streaming.h"
#include "../../shared/threads.h"

typedef struct {
    const uint32_t *q, *halo; /* halo: the plane before the first, or NULL */
    uint32_t *d;
    int64_t nx, plane;
    int streaming;
} grid;

static uint32_t z_difference(const grid *g, int64_t i) {
    return g->q[i] - (i >= g->plane ? g->q[i - g->plane] : g->halo ? g->halo[i] : 0);
}

static uint32_t zy_difference(const grid *g, int64_t i) {
    return z_difference(g, i) - (i % g->plane >= g->nx ? z_difference(g, i - g->nx) : 0);
}

static void one_residual(const grid *g, int64_t i) {
    g->d[i] = zy_difference(g, i) - (i % g->nx ? zy_difference(g, i - 1) : 0);
}

INLINE ints advanced(ints position, int32_t step, int32_t period) {
    position += step;
    return position - ((position >= period) & period);
}

/* [i, end) lies within the first plane or after it, and within the first row of either or after that. */
static void stretch(const grid *g, int64_t i, int64_t end) {
    for (; i < end && (i % LANES || g->plane > INT32_MAX - LANES); i++) one_residual(g, i);
    if (i + LANES <= end) {
        int32_t nx = g->nx, plane = g->plane, x_step = LANES % nx, plane_step = LANES % plane;
        const uint32_t *here = g->q + i, *below = i >= plane ? here - plane : g->halo ? g->halo + i : here;
        /* Where a neighbour does not exist, any readable address serves: its lanes are masked. */
        int64_t here_up = i >= nx ? nx : 0, below_up = (i >= plane ? i - plane : i) >= nx ? nx : 0;
        uints has_below = splat(i >= plane || g->halo ? ~0u : 0), before = splat(i ? zy_difference(g, i - 1) : 0);
        ints x, in_plane;
        for (int lane = 0; lane < LANES; lane++) x[lane] = (i + lane) % nx, in_plane[lane] = (i + lane) % plane;
        uint32_t *d = g->d;
        for (int streaming = g->streaming; i + LANES <= end; i += LANES, here += LANES, below += LANES) {
            prefetch_ahead(here);
            uints row = load(here) - (load(below) & has_below);
            uints row_above = load(here - here_up) - (load(below - below_up) & has_below);
            uints zy = row - (row_above & (uints)(in_plane >= nx));
            put(d + i, zy - (predecessors(before, zy) & (uints)(x > 0)), streaming);
            before = zy;
            x = advanced(x, x_step, nx);
            in_plane = advanced(in_plane, plane_step, plane);
        }
    }
    for (; i < end; i++) one_residual(g, i);
}

static void residuals(const grid *g, int64_t begin, int64_t end) {
#pragma omp parallel if (end - begin > PARALLEL_VALUES)
    {
        range mine = my_share(begin, end);
        int64_t edges[] = {0, g->nx, g->plane, g->plane + g->nx, INT64_MAX};
        for (int k = 0; k < 4; k++) stretch(g, most(mine.begin, edges[k]), least(mine.end, edges[k + 1]));
        finish_streaming();
    }
}

static grid grid_of(const int32_t *q, int32_t *d, int64_t nz, int64_t ny, int64_t nx) {
    return (grid){(const uint32_t *)q, NULL, (uint32_t *)d, nx, ny * nx, worth_streaming(d, 4 * nz * ny * nx)};
}
