#include <stdint.h>

/* Unsigned, because signed overflow is undefined and the result must wrap. */
static uint32_t at(const int32_t *q, int64_t z, int64_t y, int64_t x, int64_t ny, int64_t nx) {
    return z < 0 || y < 0 || x < 0 ? 0 : (uint32_t)q[(z * ny + y) * nx + x];
}

void sz_lorenzo_inverse(const int32_t *d, int32_t *q, int64_t nz, int64_t ny, int64_t nx) {
    for (int64_t z = 0; z < nz; z++)
        for (int64_t y = 0; y < ny; y++)
            for (int64_t x = 0; x < nx; x++) {
                uint32_t predicted = at(q, z, y, x - 1, ny, nx) + at(q, z, y - 1, x, ny, nx)
                                   + at(q, z - 1, y, x, ny, nx) - at(q, z, y - 1, x - 1, ny, nx)
                                   - at(q, z - 1, y, x - 1, ny, nx) - at(q, z - 1, y - 1, x, ny, nx)
                                   + at(q, z - 1, y - 1, x - 1, ny, nx);
                int64_t i = (z * ny + y) * nx + x;
                q[i] = (int32_t)(predicted + (uint32_t)d[i]);
            }
}
