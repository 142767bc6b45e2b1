/* One pass of interpolation. Every grid is a dense array, so all the arithmetic is on contiguous vectors.
 * It is the reference's, operation for operation, and so are the codes and the rebuilt values. */
#include "values.h"

enum { CODE_LIMIT = 1 << 29 };

/* The grid as [outer][length][inner], where the middle axis is interpolated. `row` and `plane` are the strides
 * of the array of its odd points. */
typedef struct { int outer, length, inner, cubic, row, plane; } pass;

INLINE int grid_points(pass p) { return p.outer * p.length * p.inner; }
INLINE int odd_points(pass p) { return p.outer * (p.length / 2) * p.inner; }

static void split(pass p, const value_t *grid, value_t *even, value_t *odd) {
    if (p.length % 2 == 0) p.length *= p.outer, p.outer = 1;
    int evens = (p.length + 1) / 2 * p.inner, odds = p.length / 2 * p.inner;
    for (int line = 0; line < p.outer; line++, grid += evens + odds, even += evens, odd += odds) {
        if (p.inner == 1) {
            for (int i = 0; i < evens; i += WIDTH) {
                values first = load_values(grid + 2 * i), second = load_values(grid + 2 * i + WIDTH);
                store_values(even + i, __builtin_shuffle(first, second, 2 * VALUE_INDEX));
                store_values(odd + i, __builtin_shuffle(first, second, 2 * VALUE_INDEX + 1));
            }
            continue;
        }
        for (int i = 0; i < evens; i += p.inner) {
            copy_values(even + i, grid + 2 * i, p.inner);
            if (i < odds) copy_values(odd + i, grid + 2 * i + p.inner, p.inner);
        }
    }
}

static void merge(pass p, const value_t *even, const value_t *odd, value_t *grid) {
    if (p.length % 2 == 0) p.length *= p.outer, p.outer = 1;
    int evens = (p.length + 1) / 2 * p.inner, odds = p.length / 2 * p.inner;
    const value_bits in_turn = (VALUE_INDEX >> 1) + (VALUE_INDEX & 1) * WIDTH;
    for (int line = 0; line < p.outer; line++, grid += evens + odds, even += evens, odd += odds) {
        if (p.inner == 1) {
            for (int i = 0; i < evens; i += WIDTH) {
                values first = load_values(even + i), second = load_values(odd + i);
                store_values(grid + 2 * i, __builtin_shuffle(first, second, in_turn));
                store_values(grid + 2 * i + WIDTH, __builtin_shuffle(first, second, in_turn + WIDTH / 2));
            }
            continue;
        }
        for (int i = 0; i < evens; i += p.inner) {
            copy_values(grid + 2 * i, even + i, p.inner);
            if (i < odds) copy_values(grid + 2 * i + p.inner, odd + i, p.inner);
        }
    }
}

/* Between `b` and `c`, with `a` before them if `has_left` and `d` after them if `has_right`. */
INLINE void predict_span(const value_t *even, int inner, int n, int has_left, int has_right, value_t *predictions) {
    for (int i = 0; i < n; i += WIDTH) {
        values b = load_values(even + i), c = load_values(even + i + inner), sum = b + c, left = {0}, right = {0};
        if (has_left) left = (load_values(even + i - inner) - b) - (b - c);
        if (has_right) right = (load_values(even + i + 2 * inner) - c) - (c - b);
        if (has_left || has_right) {
            values bend = ((has_left ? left : right) + (has_right ? right : left)) / 8;
            ROUND_HERE(bend);
            sum -= bend;
        }
        store_values(predictions + i, sum / 2);
    }
}

/* The spans go in order, so each overwrites what the one before wrote past its end. */
static void predict(pass p, const value_t *even, value_t *predictions) {
    int inner = p.inner, last = (p.length - 1) / 2 * inner;
    for (int line = 0; line < p.outer; line++, even += last + inner, predictions += p.length / 2 * inner) {
        if (p.cubic && p.length >= 5) {
            predict_span(even, inner, inner, 0, 1, predictions);
            predict_span(even + inner, inner, last - 2 * inner, 1, 1, predictions + inner);
            predict_span(even + last - inner, inner, inner, 1, 0, predictions + last - inner);
        } else {
            predict_span(even, inner, last, 0, 0, predictions);
        }
        if (p.length % 2 == 0) copy_values(predictions + last, even + last, inner);
    }
}

INLINE values level_bound(double eb, int level) { return (values){0} + (value_t)(eb * least(most(14 - level, 6), 12) / 12); }

INLINE values step_at(values predictions, values bound) { return bound + bound - capped(absolute(predictions) * EPSILON, bound); }

INLINE values moved(values predictions, values steps, values step) {
    values distance = steps * step;
    ROUND_HERE(distance);
    return predictions + distance;
}

/* NaN fails. Rounding is monotonic, so an error that rounds to less than the bound is less than it. */
INLINE value_bits within(values rebuilt, values original, value_t bound) { return absolute(rebuilt - original) < bound; }

typedef struct { int missed, nonzero_codes; } progress;

/* Replaces the predictions with the rebuilt values. */
static void quantize(const value_t *originals, int n, double eb, int level, value_t *predictions, int32_t *codes,
                     progress *so_far) {
    const values bound = level_bound(eb, level);
    const value_t full_bound = (value_t)eb;
    value_bits missed = {0}, nonzero = {0};
    for (int i = 0; i < n; i += WIDTH) {
        values original = load_values(originals + i), predicted = load_values(predictions + i);
        values step = step_at(predicted, bound), steps = nearest((original - predicted) / step);
        values rebuilt = moved(predicted, steps, step);
        value_bits hit = (absolute(steps) < (value_t)CODE_LIMIT) & within(rebuilt, original, full_bound);
        value_codes chosen = __builtin_convertvector((values)((value_bits)steps & hit), value_codes);
        memcpy(codes + i, &chosen, sizeof chosen);
        store_values(predictions + i, choose(hit, rebuilt, predicted));
        value_bits inside = VALUE_INDEX < n - i;
        missed |= inside & ~hit, nonzero -= inside & hit & (steps != 0);
    }
    so_far->missed |= any_lane(missed);
    for (int lane = 0; lane < WIDTH; lane++) so_far->nonzero_codes += (int)nonzero[lane];
}

static void dequantize(const int32_t *codes, int n, double eb, int level, value_t *predictions) {
    const values bound = level_bound(eb, level);
    for (int i = 0; i < n; i += WIDTH) {
        values predicted = load_values(predictions + i), steps = __builtin_convertvector(load_codes(codes + i), values);
        store_values(predictions + i, moved(predicted, steps, step_at(predicted, bound)));
    }
}
