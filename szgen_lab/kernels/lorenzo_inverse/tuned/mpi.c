#include "../../shared/large_counts.h"
#include "scan.h"

/* Ranks sum their residual planes, which only reads, and one exclusive scan of that plane starts them all.
 * Rank 0 needs nothing from it, and works while it is under way. */
void sz_lorenzo_inverse(const int32_t *residuals, int32_t *codes, int64_t nz, int64_t ny, int64_t nx, MPI_Comm comm) {
    const uint32_t *d = (const uint32_t *)residuals;
    uint32_t *q = (uint32_t *)codes;
    int rank, ranks, finished = 0;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int64_t plane = ny * nx, piece = most((1 << 18) / plane, 1);
    int streaming = worth_streaming(q, 4 * nz * plane);
    uint32_t *mine = zeroed(8 * plane), *earlier = mine + plane;
    if (rank + 1 < ranks) add_planes(mine, d, nz, plane);

    MPI_Request exchange;
    LARGE(MPI_Iexscan)(mine, earlier, plane, MPI_UINT32_T, MPI_SUM, comm, &exchange);
    scan s = new_scan(ny, nx);
    if (rank) {
        MPI_Wait(&exchange, MPI_STATUS_IGNORE);
        scan_planes(&s, earlier, NULL, 1, 0);
    }
    for (int64_t z = 0, planes; z < nz; z += planes) {
        MPI_Test(&exchange, &finished, MPI_STATUS_IGNORE);
        planes = finished ? nz - z : least(piece, nz - z);
        scan_planes(&s, d + z * plane, q + z * plane, planes, streaming);
    }
    MPI_Wait(&exchange, MPI_STATUS_IGNORE);
    free(s.row);
    free(mine);
}
