#include <mpi.h>
#include "sz.h"

static void sum_over_ranks(const tally *mine, tally *whole, void *comm) {
    MPI_Allreduce(mine, whole, 2 * LEVELS * SYMBOLS, MPI_UINT64_T, MPI_SUM, *(MPI_Comm *)comm);
}

/* Every rank builds the same codebook from the global histogram, and writes it into its own stream. */
int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity,
                    MPI_Comm comm) {
    (void)capacity;
    return compress(x, nz, ny, nx, eb, out, sum_over_ranks, &comm);
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx, MPI_Comm comm) {
    (void)comm;
    decompress(in, size, x, nz * ny * nx);
}
