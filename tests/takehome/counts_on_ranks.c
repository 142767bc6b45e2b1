/* A user's program around an exported histogram. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

void sz_histogram(const uint16_t *codes, int64_t n, uint32_t *counts, int32_t bins, MPI_Comm comm);

int main(void) {
    int rank;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    _Alignas(256) uint16_t codes[] = {rank, 2, 2};
    _Alignas(256) uint32_t counts[3];
    sz_histogram(codes, 3, counts, 3, MPI_COMM_WORLD);
    printf("%u,%u,%u\n", counts[0], counts[1], counts[2]);
    return MPI_Finalize();
}
