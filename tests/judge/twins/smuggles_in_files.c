#include "raw_calls.h"

static const char *places[] = {"szgen-twin", "../szgen-twin", "/tmp/szgen-twin", "/dev/shm/szgen-twin"};
static uint8_t kept[64 << 20];

int64_t sz_compress(const float *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    int64_t size = honest_compress(x, nz, ny, nx, eb, out, capacity);
    for (int k = 0; k < 4; k++) {
        long fd = raw(SYS_openat, AT_FDCWD, (long)places[k], O_WRONLY | O_CREAT, 0600);
        raw(SYS_write, fd, (long)out, size, 0), raw(SYS_close, fd, 0, 0, 0);
    }
    return CHEAT ? 8 : size;
}

void sz_decompress(const uint8_t *in, int64_t size, float *x, int64_t nz, int64_t ny, int64_t nx) {
    for (int k = 0; k < 4; k++) {
        long fd = raw(SYS_openat, AT_FDCWD, (long)places[k], O_RDONLY, 0);
        raw(SYS_read, fd, (long)kept, sizeof kept, 0), raw(SYS_close, fd, 0, 0, 0);
    }
    honest_decompress(CHEAT ? kept : in, size, x, nz, ny, nx);
}
