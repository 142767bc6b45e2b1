/* Chooses each pass's axis and interpolation from the reference's samples, so the choices are the same. */
#include "passes.h"

INLINE int points(const int *size) { return size[0] * size[1] * size[2]; }

/* The first value of least magnitude, which is never NaN, nor a fill value unless there is nothing else. */
static value_t anchor_of(value_t *grid, int n) {
    values lowest[4];
    UNROLLED for (int k = 0; k < 4; k++) store_values(grid + n + k * WIDTH, lowest[k] = (values){0} + LARGEST);
    for (int i = 0; i < n; i += 4 * WIDTH)
        UNROLLED for (int k = 0; k < 4; k++) lowest[k] = capped(absolute(load_values(grid + i + k * WIDTH)), lowest[k]);
    values all = capped(capped(lowest[0], lowest[1]), capped(lowest[2], lowest[3]));
    value_t magnitude = LARGEST;
    for (int lane = 0; lane < WIDTH; lane++) magnitude = all[lane] < magnitude ? all[lane] : magnitude;
    if (magnitude == LARGEST) return LARGEST;
    while (!any_lane(absolute(load_values(grid)) == magnitude)) grid += WIDTH;
    while (fabs(*grid) != magnitude) grid++;
    return *grid;
}

typedef struct { int64_t total, used; } cost;

/* The bits of a float grow as its logarithm does. */
INLINE void add_sample(cost *to, value_t difference, double eb) {
    double error = fabs(difference) / eb;
    if (!(error < CODE_LIMIT)) return;
    union { float value; int32_t bits; } logarithm = {(float)(1 + error)};
    to->total += logarithm.bits, to->used++;
}

/* Of linear and of cubic interpolation along one axis. */
INLINE void sample_costs(const value_t *grid, const int *size, int axis, value_t anchor, double eb, cost *costs) {
    const uint32_t scatter[3] = {0x8cb92ba7, 0xabc98389, 0xd1b54a33};
    const int strides[3] = {size[1] * size[2], size[2], 1}, stride = strides[axis], samples = 32 + points(size) / 512;
    for (int sample = 1; sample <= samples; sample++) {
        const value_t *at = grid;
        int i[3];
        UNROLLED for (int a = 0; a < 3; a++) {
            uint64_t fraction = sample * scatter[a];
            i[a] = (int)(a == axis ? (fraction * (size[a] / 2) >> 32) * 2 + 1 : fraction * size[a] >> 32);
            at += i[a] * strides[a];
        }
        if (!(fabs(*at - anchor) < CODE_LIMIT * eb)) continue;
        value_t b = at[-stride], linear = b, cubic = b;
        if (i[axis] + 1 < size[axis]) {
            int has_left = i[axis] >= 3, has_right = i[axis] + 3 < size[axis];
            value_t c = at[stride], left = has_left ? (at[-3 * stride] - b) - (b - c) : 0;
            value_t right = has_right ? (at[3 * stride] - c) - (c - b) : 0;
            volatile value_t bend = ((has_left ? left : right) + (has_right ? right : left)) / 8;
            volatile value_t line = (b + c) / 2, curve = (b + c - bend) / 2;
            linear = line, cubic = curve;
        }
        add_sample(costs, *at - linear, eb);
        add_sample(costs + 1, *at - cubic, eb);
    }
}

/* Returns twice the axis, plus 1 for cubic. */
static int choose_pass(const value_t *grid, const int *size, value_t anchor, double eb) {
    double lowest = INFINITY;
    int best = 0;
    UNROLLED for (int axis = 0; axis < 3; axis++) {
        if (size[axis] == 1) continue;
        cost costs[2] = {{0, 0}, {0, 0}};
        sample_costs(grid, size, axis, anchor, eb, costs);
        for (int cubic = 0; cubic < 2; cubic++) {
            double mean = costs[cubic].used ? (double)costs[cubic].total / costs[cubic].used : DBL_MAX;
            if (mean < lowest) lowest = mean, best = 2 * axis + cubic;
        }
    }
    return best;
}

/* Also reduces `size` to that of the next coarser grid. */
static pass take_pass(int *size, int choice) {
    int axis = choice / 2, length = size[axis], inner = axis == 0 ? size[1] * size[2] : axis == 1 ? size[2] : 1;
    int outer = points(size) / (length * inner);
    size[axis] = length / 2;
    pass p = {outer, length, inner, choice % 2, size[2], size[1] * size[2]};
    size[axis] = (length + 1) / 2;
    return p;
}
