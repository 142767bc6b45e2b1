/* Two passes over pieces that fit the cache. The first turns values into one byte each and counts them;
 * the second codes those bytes with one model for the whole field.
 *
 * Stream: the bound, the layout, the ranking, two models, each later slab's offset, the pieces, and padding.
 * A stream that is as long as the field is the field.
 */
#include "../../shared/threads.h"
#include "pieces.h"

enum { STREAM_PADDING = 8, PIECE_STRIDE = PIECE + PIECE / 4 };

/* Given this part's two tallies, fills in those of the whole field. */
typedef void tally_sharer(const tally *mine, tally *whole, void *context);

static void analyse(const value_t *x, int64_t n, double eb, const layout *shape, const ranking *order, piece *pieces,
                    census *seen) {
    memset(seen, 0, sizeof *seen);
#pragma omp parallel if (n > shape->slab)
    {
        workspace *w = new_workspace(shape, eb, order);
        census mine = {0};
#pragma omp for schedule(dynamic) nowait
        for (int64_t first = 0; first < n; first += shape->slab) {
            start_slab(w);
            for (int64_t at = first; at < least(first + shape->slab, n); at += PIECE)
                analyse_piece(w, x + at, at - first, pieces + at / PIECE, &mine);
        }
#pragma omp critical
        {
            for (int k = 0; k < 2; k++) add_tally(seen->symbols + k, mine.symbols + k);
            for (int k = DIRECT; k < RANKED; k++) seen->large[k] += mine.large[k];
        }
        free(w);
    }
}

/* A part keeps a model of its own only if the shared one would cost it more than 5%. */
static void choose_model(model *m, const tally *mine, const tally *whole) {
    build_model(m, mine);
    if (!memcmp(mine, whole, sizeof *mine)) return;
    model shared;
    build_model(&shared, whole);
    if (coded_bytes(&shared, mine) <= 1.05 * coded_bytes(m, mine)) *m = shared;
}

static int64_t write_stream(const piece *pieces, int64_t n, double eb, const layout *shape, const ranking *order,
                            const model *models, uint8_t *out) {
    memcpy(out, &eb, 8);
    uint8_t *offsets = put_varint(out + 8, shape->slab / PIECE);
    for (int axis = 0; axis < AXES; axis++) offsets = put_varint(offsets, shape->lags[axis]);
    offsets = put_varint(offsets, order->used);
    for (int rank = 0; rank < order->used; rank++) offsets = put_varint(offsets, order->by_rank[rank]);
    offsets = write_model(models + 1, write_model(models, offsets));
    chunk_queue queue = {.size = offsets - out + (n - 1) / shape->slab * 8};
#pragma omp parallel if (n > PIECE)
    {
        uint8_t staged[coded_limit(PIECE) + coded_limit(PIECE / 4)];
        for (int64_t k; (k = claim_chunk(&queue)) * PIECE < n;) {
            int64_t bytes = encode_piece(pieces + k, models, models + 1, staged) - staged;
            int64_t offset = place_chunk(&queue, k, bytes + pieces[k].side_bytes);
            if (k && k * PIECE % shape->slab == 0) memcpy(offsets + 8 * (k * PIECE / shape->slab - 1), &offset, 8);
            memcpy(out + offset, staged, bytes);
            memcpy(out + offset + bytes, pieces[k].side, pieces[k].side_bytes);
        }
    }
    memset(out + queue.size, 0, STREAM_PADDING);
    return queue.size + STREAM_PADDING;
}

static int64_t compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, tally_sharer *share,
                        void *context) {
    int64_t n = nz * ny * nx, count = (n + PIECE - 1) / PIECE, field_bytes = n * sizeof *x;
    layout shape = choose_layout(x, nz, ny, nx, eb);
    int64_t slabs = most(n / shape.slab, 1);
    shape.slab = (count + slabs - 1) / slabs * PIECE;

    /* The stream never outgrows the field, so the rest of `out` can hold the symbols. Fresh memory costs page faults. */
    piece *pieces = zeroed(count * sizeof *pieces);
    for (int64_t k = 0; k < count; k++) {
        int64_t length = least(PIECE, n - k * PIECE);
        uint8_t *symbols = out + field_bytes / 64 * 64 + 2 * SLACK + k * PIECE_STRIDE;
        pieces[k] = (piece){length, 0, symbols, symbols + (length + BLOCK - 1) / BLOCK * BLOCK, NULL, 0};
    }
    ranking order = {0};
    census seen;
    tally *mine = seen.symbols, whole[2];
    analyse(x, n, eb, &shape, &order, pieces, &seen);
    /* A second analysis must save 3% of the least that the reference could take. */
    int64_t side_bytes = 0;
    for (int64_t k = 0; k < count; k++) side_bytes += pieces[k].side_bytes;
    if (bytes_to_gain(seen.large) > 0.03 * (n / 8 + side_bytes)) {
        memcpy(seen.large, mine->counts[0], DIRECT * sizeof *seen.large);
        rank_by_frequency(&order, seen.large);
        analyse(x, n, eb, &shape, &order, pieces, &seen);
    }
    if (share) share(mine, whole, context);

    model models[2];
    int64_t size = 8 + 5 * 10 + 2 * order.used + STREAM_PADDING;
    for (int k = 0; k < 2; k++) {
        choose_model(models + k, mine + k, (share ? whole : mine) + k);
        uint8_t written[MODEL_BYTES + SLACK];
        size += coded_bytes(models + k, mine + k) + (write_model(models + k, written) - written) + LEVELS;
    }
    for (int64_t k = 0; k < count; k++) size += 2 * 32 + 1 + 8 + pieces[k].side_bytes;
    if (size < field_bytes) size = write_stream(pieces, n, eb, &shape, &order, models, out);
    else memcpy(out, x, size = field_bytes);
    for (int64_t k = 0; k < count; k++) free(pieces[k].side);
    free(pieces);
    return size;
}

static void decompress(const uint8_t *in, int64_t size, value_t *x, int64_t n) {
    if (size == n * (int64_t)sizeof *x) {
        memcpy(x, in, size);
        return;
    }
    double eb;
    memcpy(&eb, in, 8);
    const uint8_t *offsets = in + 8;
    layout shape = {take_varint(&offsets) * PIECE, {0}};
    for (int axis = 0; axis < AXES; axis++) shape.lags[axis] = take_varint(&offsets);
    ranking order;
    order.used = (int)take_varint(&offsets);
    for (int rank = 0; rank < order.used; rank++) order.by_rank[rank] = (uint16_t)take_varint(&offsets);
    model_reader models[2];
    offsets = read_model(models + 1, read_model(models, offsets));
    int streaming = worth_streaming(x, n * sizeof *x);
#pragma omp parallel if (n > shape.slab)
    {
        workspace *w = new_workspace(&shape, eb, &order);
#pragma omp for schedule(dynamic) nowait
        for (int64_t first = 0; first < n; first += shape.slab) {
            const uint8_t *next = first ? in + eight_bytes(offsets + 8 * (first / shape.slab - 1)) : offsets + (n - 1) / shape.slab * 8;
            start_slab(w);
            for (int64_t at = first; at < least(first + shape.slab, n); at += PIECE)
                next = decode_piece(w, models, next, x + at, at - first, least(PIECE, n - at), streaming);
        }
        finish_streaming();
        free(w);
    }
}
