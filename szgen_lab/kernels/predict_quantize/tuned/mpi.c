#include "../../shared/large_counts.h"
#include "wavefront.h"

/* A rank waits for one strip of each rank before it, and each strip costs some ticks to start and to drain.
 * This length makes the sum of the two least. */
static int64_t strip_length(const task *t, int ranks) {
    double lost_ticks = 3 * STACK + (t->ny > 1 ? t->nx / 2 : 0);
    int64_t strips = most(llround(sqrt((ranks - 1) * (t->plane / lost_ticks))), 1);
    return (t->plane + strips - 1) / strips;
}

/* A pipeline: a rank does one strip of all its planes, and hands that strip of its last plane to the next rank. */
void sz_predict_quantize(const value_t *x, uint16_t *codes, value_t *rebuilt, int64_t nz, int64_t ny, int64_t nx,
                         double eb, MPI_Comm comm) {
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    MPI_Datatype type = VALUE_BITS == 32 ? MPI_FLOAT : MPI_DOUBLE;
    task t = task_of(x, codes, rebuilt, nz, ny, nx, eb);
    value_t *halo = rank ? zeroed(t.plane * sizeof *halo) : NULL, *last = rebuilt + (nz - 1) * t.plane;
    t.halo = halo;
    int by_wavefront = fills_wavefront(&t);
    differences *row = by_wavefront ? new_row(&t) : NULL;
    tile *staged = zeroed(sizeof *staged);

    for (int64_t begin = 0, length = strip_length(&t, ranks); begin < t.plane; begin += length) {
        range strip = {begin, least(begin + length, t.plane)};
        if (rank) LARGE(MPI_Recv)(halo + begin, strip.end - begin, type, rank - 1, 0, comm, MPI_STATUS_IGNORE);
        if (by_wavefront)
            for (int64_t z = 0; z < nz; z += STACK) sweep(&t, z, strip, row, staged, NULL);
        else
            point_by_point(&t, strip.begin, strip.end);
        if (rank + 1 < ranks) LARGE(MPI_Send)(last + begin, strip.end - begin, type, rank + 1, 0, comm);
    }
    free(halo);
    free(row);
    free(staged);
}
