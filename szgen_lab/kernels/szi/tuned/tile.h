/* A tile's stream: its anchor, a byte for each pass, the codes in groups of whole passes, and the misses.
 * Passes differ in their statistics, so a group ends as soon as it has enough codes to pay for its codebooks. */
#include "integers.h"
#include "plan.h"

enum { MAX_PASSES = 32, GROUP_NONZERO_CODES = 3000, ROOM = (TILE_VALUES + SPARE + 63) / 64 * 64 };
enum { HIT, NEW_MISS, REPEATED_MISS };

/* A tile within its field. `start` is an index, and `row` and `plane` are the field's strides. */
typedef struct { int size[3]; int64_t start, row, plane; } tile;

/* Grids of even and odd levels take turns in `grids`. Small fields touch only the start of each array. */
typedef struct {
    _Alignas(64) value_t grids[2][ROOM], originals[ROOM], odd[ROOM];
    _Alignas(64) int32_t codes[ROOM];
    integer_scratch integers;
} workspace;

/* Rows that follow one another in the field are copied as one. */
INLINE void copy_tile(const tile *t, const value_t *from, value_t *to, int gathering) {
    int depth = t->size[0], height = t->size[1], width = t->size[2];
    if (width == t->row) width *= height, height = 1;
    if (width == t->plane) width *= depth, depth = 1;
    for (int z = 0; z < depth; z++)
        for (int y = 0; y < height; y++) {
            int64_t outside = t->start + z * t->plane + y * t->row, inside = (z * height + y) * width;
            /* Rows are too short for the hardware's prefetchers. */
            const value_t *ahead = (gathering ? from : to) + outside;
            if (z + 1 < depth && width <= 1024)
                for (int i = 0; i < width; i += 64 / sizeof *to) __builtin_prefetch(ahead + t->plane + i, 0, 2);
            memcpy(to + (gathering ? inside : outside), from + (gathering ? outside : inside), width * sizeof *to);
        }
}

/* The size of the new misses, each of them, and then every value's kind. */
static uint8_t *put_misses(workspace *w, const tile *t, const value_t *rebuilt, value_t bound, uint8_t *out) {
    int n = points(t->size);
    uint8_t *end = out + 4;
    value_bits latest = {0};
    for (int i = 0; i < n; i += WIDTH) {
        values original = load_values(w->originals + i);
        value_bits missed = ~within(load_values(rebuilt + i), original, bound);
        value_codes kinds = __builtin_convertvector(missed & REPEATED_MISS, value_codes);
        memcpy(w->codes + i, &kinds, sizeof kinds);
        if (!any_lane(missed & ((value_bits)original != latest))) continue;
        for (int j = i; j < least(n, i + WIDTH); j++) {
            if (w->codes[j] == HIT || ((value_bits)original)[j - i] == latest[0]) continue;
            w->codes[j] = NEW_MISS, latest = (value_bits){0} + ((value_bits)original)[j - i];
            memcpy(end, w->originals + j, sizeof(value_t));
            end += sizeof(value_t);
        }
    }
    uint32_t bytes = (uint32_t)(end - out - 4);
    memcpy(out, &bytes, 4);
    return put_integers(&w->integers, w->codes, n, 1, t->size[2], t->size[1] * t->size[2], end);
}

static void take_misses(workspace *w, int n, const uint8_t *in, value_t *rebuilt) {
    uint32_t bytes;
    memcpy(&bytes, in, 4);
    in += 4;
    take_integers(&w->integers, in + bytes, w->codes, n);
    values latest = {0};
    for (int i = 0; i < n; i += WIDTH) {
        value_bits kinds = __builtin_convertvector(load_codes(w->codes + i), value_bits);
        if (!any_lane(kinds == NEW_MISS)) {
            store_values(rebuilt + i, choose(kinds == HIT, load_values(rebuilt + i), latest));
            continue;
        }
        value_t value = latest[0];
        for (int j = i; j < least(n, i + WIDTH); j++) {
            if (w->codes[j] == NEW_MISS) memcpy(&value, in, sizeof value), in += sizeof value;
            if (w->codes[j] != HIT) rebuilt[j] = value;
        }
        latest = __builtin_shuffle((values){value}, (value_bits){0});
    }
}

static uint8_t *put_group(workspace *w, int n, pass last, uint8_t *out) {
    return put_integers(&w->integers, w->codes, n, 0, last.row, last.plane, put_varint(out, n));
}

/* Returns the end of its codes. */
static const int32_t *take_group(workspace *w, const uint8_t **in) {
    int n = (int)take_varint(in);
    *in = take_integers(&w->integers, *in, w->codes, n);
    return w->codes + n;
}

static uint8_t *encode_tile(workspace *w, const tile *t, const value_t *x, double eb, uint8_t *out) {
    int size[3] = {t->size[0], t->size[1], t->size[2]}, passes = 0;
    copy_tile(t, x, w->grids[0], 1);
    value_t anchor = anchor_of(w->grids[0], points(size)), *originals = w->originals;
    memcpy(out, &anchor, sizeof anchor);
    out += sizeof anchor;

    pass plan[MAX_PASSES];
    for (; points(size) > 1; passes++) {
        *out = (uint8_t)choose_pass(w->grids[passes % 2], size, anchor, eb);
        plan[passes] = take_pass(size, *out++);
        split(plan[passes], w->grids[passes % 2], w->grids[(passes + 1) % 2], originals);
        originals += odd_points(plan[passes]);
    }

    *originals = w->grids[passes % 2][0], w->grids[passes % 2][0] = anchor;
    progress so_far = {0, 0};
    quantize(originals, 1, eb, passes, w->grids[passes % 2], w->codes, &so_far);
    if (!passes) out = put_group(w, 1, (pass){0}, out);
    for (int level = passes - 1, waiting = 1; level >= 0; level--) {
        pass p = plan[level];
        predict(p, w->grids[(level + 1) % 2], w->odd);
        quantize(originals -= odd_points(p), odd_points(p), eb, level, w->odd, w->codes + waiting, &so_far);
        if (level || so_far.missed) merge(p, w->grids[(level + 1) % 2], w->odd, w->grids[level % 2]);
        waiting += odd_points(p);
        if (level && so_far.nonzero_codes < GROUP_NONZERO_CODES) continue;
        out = put_group(w, waiting, p, out);
        waiting = so_far.nonzero_codes = 0;
    }

    *out++ = (uint8_t)so_far.missed;
    if (!so_far.missed) return out;
    copy_tile(t, x, w->originals, 1);
    return put_misses(w, t, w->grids[0], (value_t)eb, out);
}

static void decode_tile(workspace *w, const tile *t, const uint8_t *in, double eb, value_t *x) {
    int size[3] = {t->size[0], t->size[1], t->size[2]}, passes = 0;
    const uint8_t *anchor = in;
    pass plan[MAX_PASSES];
    for (in += sizeof *x; points(size) > 1; passes++) plan[passes] = take_pass(size, *in++);

    const int32_t *codes = w->codes, *end = take_group(w, &in);
    memcpy(w->grids[passes % 2], anchor, sizeof *x);
    dequantize(codes++, 1, eb, passes, w->grids[passes % 2]);
    for (int level = passes - 1; level >= 0; level--) {
        pass p = plan[level];
        if (codes == end) codes = w->codes, end = take_group(w, &in);
        predict(p, w->grids[(level + 1) % 2], w->odd);
        dequantize(codes, odd_points(p), eb, level, w->odd);
        merge(p, w->grids[(level + 1) % 2], w->odd, w->grids[level % 2]);
        codes += odd_points(p);
    }
    if (*in) take_misses(w, points(t->size), in + 1, w->grids[0]);
    copy_tile(t, w->grids[0], x, 0);
}
