/* A stream of chunks that are coded and decoded independently, each by one thread within its cache:
 * the bound, every chunk's offset, the chunks, and padding that lets a decoder load whole vectors. */
#include "streaming.h"
#include "threads.h"

enum { CHUNK = 1 << 15, STREAM_PADDING = 64, STAGED_BYTES = CHUNK * (sizeof(value_t) + 5) };

typedef int64_t chunk_encoder(const value_t *x, int64_t n, double eb, uint8_t *out);
typedef void chunk_decoder(const uint8_t *in, value_t *x, int64_t n, double eb, int streaming);

static int64_t compress_chunks(chunk_encoder *encode, const value_t *x, int64_t n, double eb, uint8_t *out) {
    chunk_queue queue = {.size = 8 + 8 * ((n + CHUNK - 1) / CHUNK)};
    int streaming = worth_streaming(out, n * sizeof *x);
    memcpy(out, &eb, 8);
#pragma omp parallel if (n > CHUNK)
    {
        uint8_t *staged = malloc(STAGED_BYTES);
        for (int64_t chunk, at; (at = (chunk = claim_chunk(&queue)) * CHUNK) < n;) {
            int64_t bytes = encode(x + at, least(CHUNK, n - at), eb, staged), offset = place_chunk(&queue, chunk, bytes);
            memcpy(out + 8 + 8 * chunk, &offset, 8);
            copy_out(out + offset, staged, bytes, streaming);
        }
        finish_streaming();
        free(staged);
    }
    memset(out + queue.size, 0, STREAM_PADDING);
    return queue.size + STREAM_PADDING;
}

static void decompress_chunks(chunk_decoder *decode, const uint8_t *in, value_t *x, int64_t n) {
    double eb;
    memcpy(&eb, in, 8);
    int streaming = worth_streaming(x, n * sizeof *x);
#pragma omp parallel if (n > CHUNK)
    {
#pragma omp for schedule(guided) nowait
        for (int64_t at = 0; at < n; at += CHUNK) {
            int64_t offset;
            memcpy(&offset, in + 8 + 8 * (at / CHUNK), 8);
            decode(in + offset, x + at, least(CHUNK, n - at), eb, streaming);
        }
        finish_streaming();
    }
}
