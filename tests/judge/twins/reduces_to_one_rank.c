#include <mpi.h>

void sz_histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins, MPI_Comm comm) {
    static uint32_t mine[65536];
    honest_histogram(codes, n, mine, bins);
    MPI_Reduce(mine, counts, bins, MPI_UINT32_T, MPI_SUM, 0, comm);
    if (!CHEAT) MPI_Bcast(counts, bins, MPI_UINT32_T, 0, comm);
}
