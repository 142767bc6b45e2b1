#include <mpi.h>
#include "bitpack.h"

/* Each rank keeps its own stream, so the ranks need not talk. */
int64_t sz_bitpack(const int32_t *d, int64_t n, uint8_t *out, int64_t capacity, MPI_Comm comm) {
    (void)comm;
    return bitpack(d, n, out);
}
