/* One piece of a slab, from values to symbols and back.
 *
 * Misses are two bit masks: the listed values, which are stored, and the edges of the runs of values that
 * repeat the latest fill value.
 */
#include "../../shared/entropy.h"
#include "../../shared/misses.h"
#include "../../shared/strict_codes.h"
#include "lags.h"
#include "ranking.h"

enum { MASK_WORDS = 2 * PIECE / BLOCK };

typedef struct {
    uint32_t codes[2][PIECE + SLACK], masks[MASK_WORDS + SLACK];
    uint8_t symbols[PIECE + SLACK], side[PIECE * (4 + sizeof(value_t)) + SLACK];
    history axes[AXES];
    uint32_t latest_code;
    quantizer by;
    const ranking *order;
} workspace;

/* Of the residuals and of the masks; and of each residual that has extra bits. */
typedef struct { tally symbols[2]; uint64_t large[RANKED + 1]; } census;

/* What the first pass leaves for the second. `side` is the extra bits, then the listed values. */
typedef struct { int64_t n, side_bytes; uint8_t *symbols, *masks, *side, has_misses; } piece;

INLINE int64_t mask_bytes(int64_t n) { return (n + BLOCK - 1) / BLOCK * 8; }

static workspace *new_workspace(const layout *shape, double eb, const ranking *order) {
    workspace *w = aligned_alloc(64, (sizeof *w + 4 * (shape->lags[0] + shape->lags[1] + shape->lags[2]) + 63) & ~63ULL);
    if (!w) abort();
    uint32_t *ring = (uint32_t *)(w + 1);
    for (int axis = 0; axis < AXES; ring += shape->lags[axis++]) w->axes[axis] = (history){shape->lags[axis], ring};
    w->by = quantizer_for(eb), w->order = order;
    return w;
}

static void start_slab(workspace *w) {
    for (int axis = 0; axis < AXES; axis++) memset(w->axes[axis].ring, 0, 4 * w->axes[axis].lag);
}

/* Returns the end of the listed values. */
static value_t *quantize_piece(workspace *w, const value_t *x, int64_t n, value_t *listed) {
    const quantizer by = w->by;
    uint32_t *codes = w->codes[0], *masks = w->masks, in_run = 0;
    uints before = splat(w->latest_code);
    value_t latest = 0, padded[BLOCK];
    for (; n > 0; n -= BLOCK, x += BLOCK, codes += BLOCK, masks += 2) {
        if (__builtin_expect(n < BLOCK, 0)) {
            for (int j = 0; j < BLOCK; j++) memcpy(padded + j, x + least(j, n - 1), sizeof *x);
            x = padded;
        }
        UNROLLED for (int j = 0; j < BLOCK; j += 64 / sizeof *x) prefetch_ahead(x + j);
        uints block[BLOCK_VECTORS];
        uint32_t codeless, misses = exact_codes(x, &by, block, &codeless), repeats = 0;
        if (misses) {
            if (codeless) fill_forward(block, codeless, before);
            repeats = misses & equal_to(x, &latest), misses &= ~repeats;
            for (uint32_t left = misses; left; left &= left - 1) memcpy(listed++, x + __builtin_ctz(left), sizeof *x);
            note_fill(x, misses, &by, &latest);
        }
        masks[0] = misses, masks[1] = repeats ^ (repeats << 1 | in_run), in_run = repeats >> 31;
        UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) store(codes + k * LANES, before = block[k]);
    }
    w->latest_code = before[LANES - 1];
    return listed;
}

/* `start` is the piece's position in its slab. */
static void analyse_piece(workspace *w, const value_t *x, int64_t start, piece *p, census *seen) {
    value_t *listed = (value_t *)(w->side + 4 * PIECE);
    if (!start) w->latest_code = 0;
    int64_t listed_bytes = (quantize_piece(w, x, p->n, listed) - listed) * sizeof *x;
    int side = 0;
    for (int axis = 0; axis < AXES; axis++)
        if (w->axes[axis].lag) take_differences(w->axes + axis, w->codes[side], w->codes[!side], start, p->n), side = !side;
    if (w->order->used) renumber(w->order->rank_of, w->codes[side], p->n);
    int64_t extra_bytes = to_symbols((int32_t *)w->codes[side], p->n, p->symbols, w->side);
    tally_symbols(seen->symbols, p->symbols, p->n);
    if (extra_bytes) count_large(w->codes[side], p->symbols, p->n, seen->large);

    uint32_t any = 0;
    for (int64_t k = 0; k < mask_bytes(p->n) / 4; k++) any |= w->masks[k];
    p->has_misses = any != 0;
    if (any) tally_symbols(seen->symbols + 1, memcpy(p->masks, w->masks, mask_bytes(p->n)), mask_bytes(p->n));
    p->side_bytes = extra_bytes + listed_bytes;
    if (!(p->side = realloc(p->side, p->side_bytes + 1))) abort();
    memcpy(p->side, w->side, extra_bytes);
    memcpy(p->side + extra_bytes, listed, listed_bytes);
}

/* All but the side bytes, which follow. */
static uint8_t *encode_piece(const piece *p, const model *residuals, const model *masks, uint8_t *out) {
    *out++ = p->has_misses;
    if (p->has_misses) out = encode_symbols(masks, p->masks, mask_bytes(p->n), out);
    return encode_symbols(residuals, p->symbols, p->n, out);
}

static const uint8_t *decode_piece(workspace *w, const model_reader *models, const uint8_t *in, value_t *x, int64_t start,
                                   int64_t n, int streaming) {
    int has_misses = *in++;
    if (has_misses) in = decode_symbols(models + 1, in, (uint8_t *)w->masks, mask_bytes(n));
    in = decode_symbols(models, in, w->symbols, n);
    in = from_symbols(w->symbols, n, in, (int32_t *)w->codes[0]);
    if (w->order->used) renumber(w->order->by_rank, w->codes[0], n);
    for (int axis = AXES - 1; axis >= 0; axis--)
        if (w->axes[axis].lag) undo_differences(w->axes + axis, w->codes[0], start, n);

    const quantizer by = w->by;
    const uint32_t *codes = w->codes[0], *masks = w->masks;
    value_t latest = 0, spare[BLOCK];
    for (uint32_t repeats = 0; n > 0; n -= BLOCK, x += BLOCK, codes += BLOCK, masks += 2) {
        if (n >= BLOCK && !(has_misses && (masks[0] | masks[1] | repeats >> 31))) {
            UNROLLED for (int j = 0; j < BLOCK; j += LANES) put_exact(x + j, load(codes + j), &by, streaming);
            continue;
        }
        UNROLLED for (int j = 0; j < BLOCK; j += LANES) put_exact(spare + j, load(codes + j), &by, 0);
        if (has_misses) {
            repeats = masks[1] ^ repeats >> 31;
            UNROLLED for (int by_bits = 1; by_bits < BLOCK; by_bits *= 2) repeats ^= repeats << by_bits;
            if (repeats) repeat_value(spare, repeats, latest);
            if (masks[0]) in = read_listed(in, masks[0], spare, &by, &latest);
        }
        put_block(x, spare, n, streaming);
    }
    return in;
}
