#include <mpi.h>
#include "histogram.h"

void sz_histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins, MPI_Comm comm) {
    histogram(codes, n, counts, bins);
    MPI_Allreduce(MPI_IN_PLACE, counts, bins, MPI_UINT32_T, MPI_SUM, comm);
}
