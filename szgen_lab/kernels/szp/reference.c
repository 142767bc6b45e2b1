#include <math.h>
#include <stdint.h>
#include <string.h>

/* Stream: the step as a double, then for each block of 32 values
 *   a byte: the width of the deltas' magnitudes, plus HAS_MISSES
 *   if the width is not 0: a word of signs, and a word for each bit of the magnitudes
 *   if HAS_MISSES: a word that marks the misses, and each of them verbatim
 */
enum { BLOCK = 32, HAS_MISSES = 128, CODE_LIMIT = 1 << 27 };

/* volatile keeps the compiler from fusing this product into the caller's subtraction, which would
 * check another value than the one that the decoder computes. */
static value_t rebuild(int32_t code, double step) {
    volatile value_t value = (value_t)(code * step);
    return value;
}

static uint8_t *put(uint8_t *out, const void *from, size_t bytes) {
    memcpy(out, from, bytes);
    return out + bytes;
}

static const uint8_t *get(const uint8_t *in, void *to, size_t bytes) {
    memcpy(to, in, bytes);
    return in + bytes;
}

int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    (void)capacity;
    int64_t n = nz * ny * nx;
    double step = 2 * eb, inverse = 1 / step;
    uint8_t *end = put(out, &step, sizeof step);
    int32_t previous = 0;

    for (int64_t start = 0; start < n; start += BLOCK) {
        int count = n - start < BLOCK ? (int)(n - start) : BLOCK;
        uint32_t magnitudes[BLOCK], signs = 0, misses = 0, all_bits = 0;
        for (int j = 0; j < count; j++) {
            double value = x[start + j], nearest = rint(value * inverse);
            /* Both tests are written so that NaN fails them. */
            int32_t code = fabs(nearest) < CODE_LIMIT ? (int32_t)nearest : previous;
            if (!(fabs(rebuild(code, step) - value) <= eb)) misses |= 1u << j;
            int32_t delta = code - previous;
            previous = code;
            magnitudes[j] = delta < 0 ? -delta : delta;
            signs |= (uint32_t)(delta < 0) << j;
            all_bits |= magnitudes[j];
        }
        int width = 0;
        while (all_bits >> width) width++;

        *end++ = (uint8_t)(width + (misses ? HAS_MISSES : 0));
        if (width) end = put(end, &signs, 4);
        for (int bit = 0; bit < width; bit++) {
            uint32_t plane = 0;
            for (int j = 0; j < count; j++) plane |= (magnitudes[j] >> bit & 1) << j;
            end = put(end, &plane, 4);
        }
        if (misses) end = put(end, &misses, 4);
        for (int j = 0; j < count; j++)
            if (misses >> j & 1) end = put(end, &x[start + j], sizeof *x);
    }
    return end - out;
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    (void)size;
    int64_t n = nz * ny * nx;
    double step;
    in = get(in, &step, sizeof step);
    int32_t code = 0;

    for (int64_t start = 0; start < n; start += BLOCK) {
        int count = n - start < BLOCK ? (int)(n - start) : BLOCK;
        int width = *in % HAS_MISSES, has_misses = *in >= HAS_MISSES;
        in++;
        uint32_t magnitudes[BLOCK] = {0}, signs = 0, misses = 0, plane;
        if (width) in = get(in, &signs, 4);
        for (int bit = 0; bit < width; bit++) {
            in = get(in, &plane, 4);
            for (int j = 0; j < count; j++) magnitudes[j] |= (plane >> j & 1) << bit;
        }
        if (has_misses) in = get(in, &misses, 4);
        for (int j = 0; j < count; j++) {
            code += signs >> j & 1 ? -(int32_t)magnitudes[j] : (int32_t)magnitudes[j];
            if (misses >> j & 1) in = get(in, &x[start + j], sizeof *x);
            else x[start + j] = rebuild(code, step);
        }
    }
}
