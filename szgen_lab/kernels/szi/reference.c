#include <float.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h>

/* A stream of bits: the bound, then for each tile its anchor, its plan, its codes and its misses. */
enum { TILE_VALUES = 300000, MAX_PASSES = 32, CODE_LIMIT = 1 << 29, DIRECT = 128, MASK_LEVELS = 2 };
enum { HIT, NEW_MISS, REPEATED_MISS };
#define EPSILON _Generic((value_t)0, float: FLT_EPSILON, double: DBL_EPSILON)
#define LARGEST _Generic((value_t)0, float: FLT_MAX, double: DBL_MAX)

/* ---- Entropy coding. Each function writes its argument when encoding, and fills it in when decoding. ---- */

typedef struct { const uint8_t *in; uint8_t *out; int64_t bit; } stream;

static uint32_t bits(stream *s, uint32_t value, int count) {
    uint32_t result = 0;
    for (; count--; s->bit++) {
        if (s->out && s->bit % 8 == 0) s->out[s->bit / 8] = 0;
        if (s->out) s->out[s->bit / 8] |= (value >> count & 1) << s->bit % 8;
        result = result << 1 | (s->in[s->bit / 8] >> s->bit % 8 & 1);
    }
    return result;
}

static void verbatim(stream *s, void *value, size_t size) {
    for (uint8_t *byte = value; size--; byte++) *byte = (uint8_t)bits(s, *byte, 8);
}

static void huffman_lengths(const uint8_t *symbols, int n, int *lengths) {
    int weights[256] = {0}, tree[256];
    for (int i = 0; i < n; i++) weights[symbols[i]]++;
    for (int k = 0; k < 256; k++) tree[k] = k;
    for (;;) {
        int first = -1, second = -1; /* the two lightest trees */
        for (int k = 0; k < 256; k++) {
            if (!weights[k]) continue;
            if (first < 0 || weights[k] < weights[first]) second = first, first = k;
            else if (second < 0 || weights[k] < weights[second]) second = k;
        }
        if (second < 0) break;
        weights[first] += weights[second], weights[second] = 0;
        for (int k = 0; k < 256; k++)
            if (tree[k] == first || tree[k] == second) tree[k] = first, lengths[k]++;
    }
    if (n && !lengths[symbols[0]]) lengths[symbols[0]] = 1;
}

/* Canonical codes: those of one length are consecutive numbers. */
static void huffman(stream *s, uint8_t *symbols, int n) {
    int lengths[256] = {0}, sorted[256], starts[33] = {0};
    uint32_t codes[256], first[33] = {0};
    if (s->out) huffman_lengths(symbols, n, lengths);
    for (int k = 0; k < 256; k++)
        if (bits(s, lengths[k] > 0, 1)) lengths[k] = bits(s, lengths[k], 5);
    for (int length = 1, used = 0; length < 32; length++) {
        uint32_t code = first[length];
        for (int k = 0; k < 256; k++)
            if (lengths[k] == length) sorted[used++] = k, codes[k] = code++;
        starts[length + 1] = used, first[length + 1] = 2 * code;
    }
    for (int i = 0; i < n; i++) {
        if (s->out) {
            bits(s, codes[symbols[i]], lengths[symbols[i]]);
            continue;
        }
        uint32_t code = bits(s, 0, 1), length = 1;
        while (code >= first[length + 1] / 2) code = code << 1 | bits(s, 0, 1), length++;
        symbols[i] = (uint8_t)sorted[starts[length] + code - first[length]];
    }
}

/* If most symbols are 0, a mask of the others, itself coded in this way, and then only the others. */
static void sparse(stream *s, uint8_t *symbols, int n, int levels) {
    uint8_t *mask = calloc(n / 8 + 1, 1), *others = calloc(n, 1);
    int count = 0;
    for (int i = 0; i < n && s->out; i++)
        if (symbols[i]) mask[i / 8] |= 1 << i % 8, others[count++] = symbols[i];
    if (bits(s, levels && 2 * count < n, 1)) {
        sparse(s, mask, (n + 7) / 8, levels - 1);
        huffman(s, others, bits(s, count, 32));
        for (int i = 0, next = 0; i < n; i++) symbols[i] = mask[i / 8] >> i % 8 & 1 ? others[next++] : 0;
    } else {
        huffman(s, symbols, n);
    }
    free(mask), free(others);
}

/* 0, -1, 1, -2 ... become 0, 1, 2, 3 ... From DIRECT on, a symbol gives the width and the top bits, and the rest follow. */
static uint32_t zigzag(int32_t value) { return value < 0 ? -2 * value - 1 : 2 * value; }

static void integers(stream *s, int32_t *values, int n) {
    uint8_t *symbols = calloc(n, 1);
    for (int i = 0; i < n && s->out; i++) {
        uint32_t folded = zigzag(values[i]), rest = 5;
        while (folded >> rest > 7) rest++;
        symbols[i] = (uint8_t)(folded < DIRECT ? folded : DIRECT + 4 * (rest - 5) + (folded >> rest) % 4);
    }
    sparse(s, symbols, n, MASK_LEVELS);
    for (int i = 0; i < n; i++) {
        uint32_t folded = symbols[i];
        if (folded >= DIRECT) {
            int rest = (folded - DIRECT) / 4 + 5;
            folded = (4 + folded % 4) << rest | bits(s, zigzag(values[i]), rest);
        }
        values[i] = folded % 2 ? -(int32_t)(folded / 2) - 1 : (int32_t)(folded / 2);
    }
    free(symbols);
}

/* ---- Interpolation ---- */

/* A grid is every stride-th point of a tile: size[a] points along axis a (z, y, x), stride[a] values apart. */
typedef struct { int size[3], stride[3], axis, cubic; } pass;

typedef struct {
    int size[3], n, passes;
    pass plan[MAX_PASSES]; /* finest first */
    double eb;
    value_t anchor, original[TILE_VALUES], rebuilt[TILE_VALUES];
    int32_t codes[TILE_VALUES], changes[TILE_VALUES];
} tile;

/* Keeps the compiler from fusing a product into a sum, which it might do on one side of the stream only. */
static value_t rounded(value_t value) {
    volatile value_t stored = value;
    return stored;
}

/* `at` is point i, which is odd, of a line of `size` points. Only even points are read. */
static value_t predict(const value_t *at, int stride, int i, int size, int cubic) {
    value_t b = at[-stride];
    if (i + 1 == size) return b;
    value_t c = at[stride], left = 0, right = 0; /* second differences */
    int has_left = cubic && i >= 3, has_right = cubic && i + 3 < size;
    if (has_left) left = (at[-3 * stride] - b) - (b - c);
    if (has_right) right = (at[3 * stride] - c) - (c - b);
    value_t bend = (has_left ? left : right) + (has_right ? right : left);
    return rounded((b + c - rounded(bend / 8)) / 2);
}

/* The mean of about log(1 + |error| / eb) at evenly scattered points, but not at or near NaN and fill values. */
static double sampled_cost(const tile *t, const pass *p) {
    static const uint32_t SCATTER[3] = {0x8cb92ba7, 0xabc98389, 0xd1b54a33};
    int64_t total = 0, used = 0;
    for (int sample = 1; sample <= 32 + p->size[0] * p->size[1] * p->size[2] / 512; sample++) {
        const value_t *at = t->original;
        int i[3];
        for (int a = 0; a < 3; a++) {
            uint64_t fraction = sample * SCATTER[a];
            i[a] = (int)(a == p->axis ? (fraction * (p->size[a] / 2) >> 32) * 2 + 1 : fraction * p->size[a] >> 32);
            at += i[a] * p->stride[a];
        }
        double error = fabs(*at - predict(at, p->stride[p->axis], i[p->axis], p->size[p->axis], p->cubic)) / t->eb;
        if (!(error < CODE_LIMIT && fabs(*at - t->anchor) < CODE_LIMIT * t->eb)) continue;
        float cost = (float)(1 + error);
        int32_t logarithm; /* a float's bits grow as its logarithm does */
        memcpy(&logarithm, &cost, 4);
        total += logarithm, used++;
    }
    return used ? (double)total / used : DBL_MAX;
}

static void plan(stream *s, tile *t) {
    pass grid = {{t->size[0], t->size[1], t->size[2]}, {t->size[1] * t->size[2], t->size[2], 1}, 0, 0};
    for (t->passes = 0; grid.size[0] * grid.size[1] * grid.size[2] > 1; t->passes++) {
        double least = INFINITY;
        int best = 0;
        for (int choice = 0; choice < 6 && s->out; choice++) {
            grid.axis = choice / 2, grid.cubic = choice % 2;
            double cost = grid.size[grid.axis] > 1 ? sampled_cost(t, &grid) : INFINITY;
            if (cost < least) least = cost, best = choice;
        }
        best = bits(s, best, 3);
        grid.axis = best / 2, grid.cubic = best % 2;
        t->plan[t->passes] = grid;
        grid.size[grid.axis] = (grid.size[grid.axis] + 1) / 2, grid.stride[grid.axis] *= 2;
    }
}

/* Written so that NaN fails. Rounding is monotonic, so an error that rounds to less than eb is less than eb. */
static int within(value_t rebuilt, value_t original, double eb) { return fabs(rebuilt - original) < (value_t)eb; }

/* Rebuilds one value from its code, which the encoder chooses first. The step leaves room for rounding the sum. */
static void rebuild(tile *t, int at, value_t prediction, int level, int32_t *code, int encoding) {
    value_t bound = (value_t)(t->eb * (level < 2 ? 12 : level < 8 ? 14 - level : 6) / 12);
    value_t step = bound + bound - fmin(fabs(prediction) * EPSILON, bound);
    if (encoding) {
        value_t steps = rint((t->original[at] - prediction) / step);
        int hit = fabs(steps) < CODE_LIMIT && within(prediction + rounded(steps * step), t->original[at], t->eb);
        *code = hit ? (int32_t)steps : 0;
    }
    t->rebuilt[at] = prediction + rounded(*code * step);
}

static void interpolate(tile *t, int encoding) {
    int32_t *code = t->codes;
    rebuild(t, 0, t->anchor, t->passes, code++, encoding);
    for (int level = t->passes - 1; level >= 0; level--) {
        const pass *p = &t->plan[level];
        int i[3], axis = p->axis;
        for (i[0] = axis == 0; i[0] < p->size[0]; i[0] += 1 + (axis == 0))
            for (i[1] = axis == 1; i[1] < p->size[1]; i[1] += 1 + (axis == 1))
                for (i[2] = axis == 2; i[2] < p->size[2]; i[2] += 1 + (axis == 2)) {
                    int at = i[0] * p->stride[0] + i[1] * p->stride[1] + i[2] * p->stride[2];
                    value_t prediction = predict(t->rebuilt + at, p->stride[axis], i[axis], p->size[axis], p->cubic);
                    rebuild(t, at, prediction, level, code++, encoding);
                }
    }
}

/* Whether each value is a HIT or a miss, as the change from the value before, and then each new miss. */
static void misses(stream *s, tile *t) {
    value_t latest = 0;
    int any = 0;
    for (int i = 0, before = HIT; i < t->n && s->out; i++) {
        int kind = HIT;
        if (!within(t->rebuilt[i], t->original[i], t->eb)) {
            kind = memcmp(&t->original[i], &latest, sizeof latest) ? NEW_MISS : REPEATED_MISS;
            latest = t->original[i], any = 1;
        }
        t->changes[i] = kind - before, before = kind;
    }
    if (!bits(s, any, 1)) return;
    integers(s, t->changes, t->n);
    latest = 0;
    for (int i = 0, kind = HIT; i < t->n; i++) {
        kind += t->changes[i];
        if (kind == NEW_MISS) latest = t->original[i], verbatim(s, &latest, sizeof latest);
        if (kind != HIT) t->rebuilt[i] = latest;
    }
}

static void code_tile(stream *s, tile *t) {
    t->anchor = LARGEST;
    for (int i = 0; i < t->n && s->out; i++)
        if (fabs(t->original[i]) < fabs(t->anchor)) t->anchor = t->original[i];
    verbatim(s, &t->anchor, sizeof t->anchor);
    plan(s, t);
    if (s->out) interpolate(t, 1);
    integers(s, t->codes, t->n);
    if (!s->out) interpolate(t, 0);
    misses(s, t);
}

/* ---- Tiles ---- */

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

/* Encodes `from`, or decodes into `to`. */
static void code_field(stream *s, const value_t *from, value_t *to, int64_t nz, int64_t ny, int64_t nx, double eb) {
    int64_t side[3] = {2, 2, 2}; /* 2^k + 1 points need no extrapolation */
    for (int turn = 0; turn < 60; turn++) {
        int a = 2 - turn % 3;
        side[a] = 2 * side[a] - 1;
        if (least(side[0], nz) * least(side[1], ny) * least(side[2], nx) > TILE_VALUES) side[a] = (side[a] + 1) / 2;
    }
    tile *t = calloc(1, sizeof *t);
    t->eb = fmin(eb, LARGEST / 16);
    verbatim(s, &t->eb, sizeof t->eb);
    for (int64_t z = 0; z < nz; z += side[0])
        for (int64_t y = 0; y < ny; y += side[1])
            for (int64_t x = 0; x < nx; x += side[2]) {
                int depth = t->size[0] = (int)least(side[0], nz - z), height = t->size[1] = (int)least(side[1], ny - y);
                int width = t->size[2] = (int)least(side[2], nx - x);
                t->n = depth * height * width;
                for (int row = 0; row < depth * height && from; row++)
                    memcpy(t->original + row * width, from + ((z + row / height) * ny + y + row % height) * nx + x, width * sizeof *from);
                code_tile(s, t);
                for (int row = 0; row < depth * height && to; row++)
                    memcpy(to + ((z + row / height) * ny + y + row % height) * nx + x, t->rebuilt + row * width, width * sizeof *to);
            }
    free(t);
}

int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    (void)capacity;
    stream s = {out, out, 0};
    code_field(&s, x, NULL, nz, ny, nx, eb);
    return (s.bit + 7) / 8;
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    (void)size;
    stream s = {in, NULL, 0};
    code_field(&s, NULL, x, nz, ny, nx, 0);
}
