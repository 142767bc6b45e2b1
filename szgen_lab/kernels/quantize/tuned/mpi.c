#include <mpi.h>
#include "quantize.h"

/* No value depends on another, so the ranks need not talk. */
void sz_quantize(const value_t *x, int32_t *q, int64_t n, double eb, MPI_Comm comm) {
    (void)comm;
    quantize(x, q, n, eb);
}
