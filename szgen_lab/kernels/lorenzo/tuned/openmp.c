#include "lorenzo.h"

void sz_lorenzo(const int32_t *q, int32_t *d, int64_t nz, int64_t ny, int64_t nx) {
    grid g = grid_of(q, d, nz, ny, nx);
    residuals(&g, 0, nz * g.plane);
}
