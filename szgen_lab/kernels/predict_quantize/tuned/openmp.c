#include "wavefront.h"

/* Threads take the stacks in order, and each follows the one before it across the plane. */
void sz_predict_quantize(const value_t *x, uint16_t *codes, value_t *rebuilt, int64_t nz, int64_t ny, int64_t nx,
                         double eb) {
    task t = nz == 1 ? task_of(x, codes, rebuilt, ny, 1, nx, eb) : task_of(x, codes, rebuilt, nz, ny, nx, eb);
    if (!fills_wavefront(&t)) {
        point_by_point(&t, 0, t.plane);
        return;
    }
    /* A stack stays about two tiles behind the one before, so a small plane has room for few threads. */
    int64_t stacks = (t.nz + STACK - 1) / STACK;
    int threads = most(least(least(omp_get_max_threads(), stacks), t.plane / (2 * TILE)), 1);
    if (t.nz * t.plane <= PARALLEL_VALUES) threads = 1;
    progress *reached = threads > 1 ? zeroed(stacks * sizeof *reached) : NULL;
    atomic_llong claimed = 0;
#pragma omp parallel num_threads(threads)
    {
        differences *row = new_row(&t);
        tile *staged = zeroed(sizeof *staged);
        for (int64_t stack; (stack = atomic_fetch_add(&claimed, 1)) < stacks;)
            sweep(&t, stack * STACK, (range){0, t.plane}, row, staged, reached ? reached + stack : NULL);
        free(row);
        free(staged);
    }
    free(reached);
}
