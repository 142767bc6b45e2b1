/* One pass: a thread encodes a chunk into its own cache, learns the chunk's offset in bits from its predecessor,
 * and shifts it into place. */
#include "../../shared/streaming.h"
#include "../../shared/threads.h"
#include "pieces.h"
#if VECTOR_BITS > 128
#include "window.h"
#else
typedef int window; /* portable vectors have no quick shuffle */
static window best_window(codebook book, int bins) { return (void)book, (void)bins, 0; }
#endif

enum { CHUNK = 1 << 15, STRETCH = 1 << 11, MARGIN = 64, STAGED_BYTES = CHUNK / 8 * MAX_LENGTH + 3 * MARGIN };

/* Returns the length in bits. */
static int64_t encode_chunk(const uint16_t *codes, int64_t n, codebook book, const window *common, uint8_t *out) {
    writer w = {out, 0, 0};
    int64_t at = 0;
    while (at + 32 <= n) {
        int64_t end = at + least(STRETCH, (n - at) & ~31);
#if VECTOR_BITS > 128
        const window in_registers = *common;
        /* Each miss is a mispredicted branch, so after too many the window rests until the next stretch. */
        for (int credit = 8; at < end && credit > 0; at += VECTOR_CODES) {
            shorts entries;
            prefetch_ahead(codes + at);
            if (look_up(&in_registers, codes + at, &entries)) append_entries(&w, entries), credit++;
            else {
                UNROLLED for (int k = 0; k < VECTOR_CODES; k += 4) append_four(&w, book, codes + at + k);
                credit -= 2;
            }
        }
#else
        (void)common;
#endif
        for (; at < end; at += 16) {
            prefetch_ahead(codes + at);
            UNROLLED for (int k = 0; k < 16; k += 4) append_four(&w, book, codes + at + k);
        }
    }
    for (; at < n; at++) append(&w, piece_of(book, codes[at]));
    memset(w.at + (w.pending > 0), 0, MARGIN);
    return 8 * (w.at - out) + w.pending;
}

/* Moves the bits `by` places on, in place. A zero byte precedes them. */
static void shift_bits(uint8_t *bytes, int64_t count, int by) {
    uint32_t own = 0x01010101u * (0xff >> by);
    for (int64_t at = count / VECTOR_BYTES * VECTOR_BYTES; by && at >= 0; at -= VECTOR_BYTES)
        store(bytes + at, (load(bytes + at) >> by & own) | (load(bytes + at - 1) << (8 - by) & ~own));
}

/* The last bits of a chunk, in a byte that the next chunk writes. */
typedef struct { int64_t at; uint8_t bits; } seam;

static int64_t huffman_encode(const uint16_t *codes, int64_t n, const uint32_t *codewords, const uint8_t *lengths,
                              int bins, uint8_t *out) {
    codebook book = {codewords, lengths};
    window common = best_window(book, bins);
    int64_t chunks = (n + CHUNK - 1) / CHUNK;
    seam *seams = zeroed(chunks * sizeof *seams);
    chunk_queue queue = {.size = 0};
    int streaming = worth_streaming(out, 2 * n);
#pragma omp parallel if (n > CHUNK)
    {
        uint8_t *scratch = zeroed(STAGED_BYTES), *staged = scratch + MARGIN;
        for (int64_t chunk; (chunk = claim_chunk(&queue)) < chunks;) {
            int64_t bits = encode_chunk(codes + chunk * CHUNK, least(CHUNK, n - chunk * CHUNK), book, &common, staged);
            int64_t begin = place_chunk(&queue, chunk, bits), end = begin + bits;
            int64_t bytes = (chunk + 1 < chunks ? end : end + 7) / 8 - begin / 8;
            shift_bits(staged, bytes, begin % 8);
            copy_out(out + begin / 8, staged, bytes, streaming);
            seams[chunk] = (seam){end / 8, staged[bytes]};
        }
        finish_streaming();
        free(scratch);
    }
    for (int64_t chunk = 0; chunk + 1 < chunks; chunk++) out[seams[chunk].at] |= seams[chunk].bits;
    free(seams);
    return (queue.size + 7) / 8;
}
