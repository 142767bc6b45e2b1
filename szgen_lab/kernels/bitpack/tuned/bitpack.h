/* One pass: a thread packs a chunk into its own cache, learns the chunk's offset from its predecessor,
 * and streams it out. */
#include "../../shared/planes.h"
#include "../../shared/streaming.h"
#include "../../shared/threads.h"

enum { CHUNK = 1 << 15, MAX_BLOCK_BYTES = 4 * 33 };

INLINE uint8_t *pack_block(const int32_t *d, uint8_t *width_byte, uint8_t *out) {
    uints magnitudes[BLOCK_VECTORS], all = {0};
    uint32_t signs = 0;
    UNROLLED for (int k = 0; k < BLOCK_VECTORS; k++) {
        if (k * LANES % 16 == 0) prefetch_ahead(d + k * LANES);
        uints v = load(d + k * LANES), negative = (uints)((ints)v >> 31);
        all |= magnitudes[k] = (v ^ negative) - negative;
        signs |= lane_bits((ints)v) << k * LANES;
    }
    int width = bit_width(or_of_lanes(all));
    *width_byte = (uint8_t)width;
    memcpy(out, &signs, 4);
    write_planes(out + 4, magnitudes, width);
    return out + 4 * (width + (width > 0));
}

static int64_t pack_chunk(const int32_t *d, int64_t n, uint8_t *widths, uint8_t *out) {
    uint8_t *end = out;
    for (; n >= BLOCK; n -= BLOCK, d += BLOCK) end = pack_block(d, widths++, end);
    if (n) {
        int32_t padded[BLOCK] = {0};
        end = pack_block(memcpy(padded, d, 4 * n), widths, end);
    }
    return end - out;
}

static int64_t bitpack(const int32_t *d, int64_t n, uint8_t *out) {
    int64_t blocks = (n + BLOCK - 1) / BLOCK;
    chunk_queue queue = {.size = (blocks + 3) / 4 * 4};
    memset(out + blocks, 0, queue.size - blocks);
    int streaming = worth_streaming(out, 4 * n);
#pragma omp parallel if (n > PARALLEL_VALUES)
    {
        uint8_t *staged = malloc(CHUNK / BLOCK * MAX_BLOCK_BYTES + PLANES_OVERRUN);
        for (int64_t chunk, at; (at = (chunk = claim_chunk(&queue)) * CHUNK) < n;) {
            int64_t bytes = pack_chunk(d + at, least(CHUNK, n - at), out + at / BLOCK, staged);
            copy_out(out + place_chunk(&queue, chunk, bytes), staged, bytes, streaming);
        }
        finish_streaming();
        free(staged);
    }
    return queue.size;
}
