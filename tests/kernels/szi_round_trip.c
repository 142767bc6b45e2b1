/* Follows a pipeline's source. Reads a shape, a bound and values; writes the stream's size, the stream and what
 * comes back. Every buffer has exactly its promised size, so that a sanitizer sees any access beyond it. */
#include <stdio.h>

int main(void) {
    int64_t shape[3];
    double eb;
    while (fread(shape, 8, 3, stdin) == 3 && fread(&eb, 8, 1, stdin) == 1) {
        size_t bytes = shape[0] * shape[1] * shape[2] * sizeof(value_t), capacity = 2 * bytes + 65536;
        value_t *x = malloc(bytes), *restored = malloc(bytes);
        uint8_t *out = malloc(capacity);
        if (fread(x, 1, bytes, stdin) != bytes) return 1;
        int64_t size = sz_compress(x, shape[0], shape[1], shape[2], eb, out, capacity);
        uint8_t *in = memcpy(malloc(size), out, size);
        sz_decompress(in, size, restored, shape[0], shape[1], shape[2]);
        fwrite(&size, 8, 1, stdout), fwrite(in, 1, size, stdout), fwrite(restored, 1, bytes, stdout);
        free(x), free(restored), free(out), free(in);
    }
    return 0;
}
