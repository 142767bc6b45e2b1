#include "szi.h"

int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    (void)capacity;
    return compress_tiles(x, nz, ny, nx, eb, out);
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    (void)size;
    decompress_tiles(in, x, nz, ny, nx);
}
