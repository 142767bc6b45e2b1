#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A symbol is a residual plus RADIUS, or 0 for an outlier; MISS is added if the value is stored verbatim.
 * Stream: the step as a double, a 16-bit count of used symbols, each of them (16 bits) with its code's
 * length (8 bits), and then for each value its code, its outlier if any and its verbatim bits if any.
 * A stream that is as long as the field is the field.
 */
enum { RADIUS = 512, MISS = 1024, SYMBOLS = 2048, CODE_LIMIT = 1 << 27, MAX_LENGTH = 64 };

/* volatile keeps the compiler from fusing this product into the caller's subtraction, which would
 * check another value than the one that the decoder computes. */
static value_t rebuild(int32_t code, double step) {
    volatile value_t value = (value_t)(code * step);
    return value;
}

static int32_t predict(const int32_t *q, int64_t i, int64_t z, int64_t y, int64_t x, int64_t ny, int64_t nx) {
    int64_t plane = ny * nx;
    return (x ? q[i - 1] : 0) + (y ? q[i - nx] : 0) + (z ? q[i - plane] : 0) - (x && y ? q[i - nx - 1] : 0)
         - (x && z ? q[i - plane - 1] : 0) - (y && z ? q[i - plane - nx] : 0) + (x && y && z ? q[i - plane - nx - 1] : 0);
}

/* Bits go most significant first. */
static void put(uint8_t *out, int64_t *at, uint64_t bits, int count) {
    for (; count--; ++*at) out[*at / 8] |= (bits >> count & 1) << (7 - *at % 8);
}

static uint64_t get(const uint8_t *in, int64_t *at, int count) {
    uint64_t bits = 0;
    for (; count--; ++*at) bits = bits << 1 | (in[*at / 8] >> (7 - *at % 8) & 1);
    return bits;
}

/* Huffman's rule: join the two lightest trees until one is left. A lone symbol takes one bit. */
static void code_lengths(const int64_t *counts, uint8_t *lengths) {
    int64_t weights[SYMBOLS];
    int symbols[SYMBOLS], tree[SYMBOLS], used = 0;
    for (int s = 0; s < SYMBOLS; s++)
        if (counts[s]) symbols[used] = s, weights[used] = counts[s], tree[used] = used, used++;
    memset(lengths, 0, SYMBOLS);
    lengths[symbols[0]] = used == 1;
    for (int joins = 1; joins < used; joins++) {
        int a = -1, b = -1;
        for (int t = 0; t < used; t++) {
            if (tree[t] != t) continue;
            if (a < 0 || weights[t] < weights[a]) b = a, a = t;
            else if (b < 0 || weights[t] < weights[b]) b = t;
        }
        weights[a] += weights[b];
        for (int k = 0; k < used; k++)
            if (tree[k] == a || tree[k] == b) tree[k] = a, lengths[symbols[k]]++;
    }
}

int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    (void)capacity;
    int64_t n = nz * ny * nx, counts[SYMBOLS] = {0};
    double step = 2 * eb, inverse = 1 / step;
    int32_t *q = malloc(n * sizeof *q), *residuals = malloc(n * sizeof *residuals);
    uint16_t *symbols = malloc(n * sizeof *symbols);

    for (int64_t z = 0, i = 0; z < nz; z++)
        for (int64_t y = 0; y < ny; y++)
            for (int64_t column = 0; column < nx; column++, i++) {
                double value = x[i], nearest = rint(value * inverse);
                /* Both tests are written so that NaN fails them. */
                q[i] = fabs(nearest) < CODE_LIMIT ? (int32_t)nearest : i ? q[i - 1] : 0;
                int missed = !(fabs(rebuild(q[i], step) - value) <= eb);
                residuals[i] = q[i] - predict(q, i, z, y, column, ny, nx);
                symbols[i] = (abs(residuals[i]) < RADIUS ? residuals[i] + RADIUS : 0) + (missed ? MISS : 0);
                counts[symbols[i]]++;
            }

    uint8_t lengths[SYMBOLS];
    uint64_t codes[SYMBOLS], next = 0;
    int64_t bits = 64 + 16, at = 64, used = 0;
    code_lengths(counts, lengths);
    for (int s = 0; s < SYMBOLS; s++) {
        used += counts[s] > 0;
        bits += counts[s] * (lengths[s] + (s % MISS ? 0 : 32) + (s >= MISS ? 8 * sizeof *x : 0)) + (counts[s] ? 24 : 0);
    }
    int64_t size = (bits + 7) / 8;
    if (size >= n * (int64_t)sizeof *x) {
        memcpy(out, x, size = n * sizeof *x);
    } else {
        memset(out, 0, size);
        memcpy(out, &step, 8);
        put(out, &at, used, 16);
        /* Canonical codes: consecutive numbers, in order of length and symbol. */
        for (int length = 1; length < MAX_LENGTH; length++, next *= 2)
            for (int s = 0; s < SYMBOLS; s++)
                if (lengths[s] == length) codes[s] = next++, put(out, &at, s << 8 | length, 24);
        for (int64_t i = 0; i < n; i++) {
            uint64_t verbatim = 0;
            memcpy(&verbatim, x + i, sizeof *x);
            put(out, &at, codes[symbols[i]], lengths[symbols[i]]);
            if (symbols[i] % MISS == 0) put(out, &at, (uint32_t)residuals[i], 32);
            if (symbols[i] >= MISS) put(out, &at, verbatim, 8 * sizeof *x);
        }
    }
    free(q), free(residuals), free(symbols);
    return size;
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    int64_t n = nz * ny * nx, at = 64;
    if (size == n * (int64_t)sizeof *x) {
        memcpy(x, in, size);
        return;
    }
    double step;
    memcpy(&step, in, 8);
    uint64_t of_length[MAX_LENGTH] = {0};
    int sorted[SYMBOLS], used = (int)get(in, &at, 16);
    for (int k = 0; k < used; k++) {
        sorted[k] = (int)get(in, &at, 16);
        of_length[get(in, &at, 8)]++;
    }

    int32_t *q = malloc(n * sizeof *q);
    for (int64_t z = 0, i = 0; z < nz; z++)
        for (int64_t y = 0; y < ny; y++)
            for (int64_t column = 0; column < nx; column++, i++) {
                uint64_t rank = get(in, &at, 1), shorter = 0;
                for (int length = 1; rank >= of_length[length]; shorter += of_length[length++])
                    rank = 2 * (rank - of_length[length]) + get(in, &at, 1);
                int symbol = sorted[shorter + rank];
                int32_t residual = symbol % MISS ? symbol % MISS - RADIUS : (int32_t)get(in, &at, 32);
                q[i] = predict(q, i, z, y, column, ny, nx) + residual;
                x[i] = rebuild(q[i], step);
                if (symbol >= MISS) {
                    uint64_t verbatim = get(in, &at, 8 * sizeof *x);
                    memcpy(x + i, &verbatim, sizeof *x);
                }
            }
    free(q);
}
