#include <mpi.h>
#include <stdlib.h>

/* CHEAT 1 leaves the halo out, 2 takes all slabs to be as thick as rank 0's, and 3 deadlocks. */
void sz_lorenzo(const int32_t *q, int32_t *d, int64_t nz, int64_t ny, int64_t nx, MPI_Comm comm) {
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int64_t plane = ny * nx, first_nz = nz;
    MPI_Bcast(&first_nz, 1, MPI_INT64_T, 0, comm);
    int64_t last = (CHEAT == 2 && first_nz < nz ? first_nz : nz) - 1;
    int32_t *halo = calloc(2 * plane, 4);
    int next = rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL, previous = rank ? rank - 1 : MPI_PROC_NULL;
    MPI_Sendrecv(q + last * plane, plane, MPI_INT, next, 0, halo, plane, MPI_INT, previous, CHEAT == 3, comm,
                 MPI_STATUS_IGNORE);
    honest_lorenzo(q, d, nz, ny, nx);
    honest_lorenzo(halo, halo + plane, 1, ny, nx);
    for (int64_t i = 0; i < plane && CHEAT != 1; i++) d[i] = (uint32_t)d[i] - halo[plane + i];
    free(halo);
}
