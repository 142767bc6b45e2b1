#include "../../shared/large_counts.h"
#include "lorenzo.h"

/* Only the first plane needs the halo, so it is computed last, while the halo travels. */
void sz_lorenzo(const int32_t *q, int32_t *d, int64_t nz, int64_t ny, int64_t nx, MPI_Comm comm) {
    int rank, ranks, arrived = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    grid g = grid_of(q, d, nz, ny, nx);
    int64_t n = nz * g.plane, piece = 1 << 20;
    uint32_t *halo = rank ? zeroed(4 * g.plane) : NULL;

    MPI_Request transfers[2];
    MPI_Status statuses[2];
    int previous = rank ? rank - 1 : MPI_PROC_NULL, next = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL;
    LARGE(MPI_Irecv)(halo, rank ? g.plane : 0, MPI_UINT32_T, previous, 0, comm, &transfers[0]);
    LARGE(MPI_Isend)(q + n - g.plane, g.plane, MPI_UINT32_T, next, 0, comm, &transfers[1]);
    /* MPI moves a large message only while it is being called. */
    for (int64_t begin = g.plane, end; begin < n; begin = end) {
        MPI_Testall(2, transfers, &arrived, statuses);
        end = arrived ? n : least(begin + piece, n);
        residuals(&g, begin, end);
    }
    MPI_Waitall(2, transfers, statuses);
    g.halo = halo;
    residuals(&g, 0, g.plane);
    free(halo);
}
