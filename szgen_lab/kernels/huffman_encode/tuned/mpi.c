#include <mpi.h>
#include "huffman_encode.h"

/* Each rank keeps its own stream, so the ranks need not talk. */
int64_t sz_huffman_encode(const uint16_t *codes, int64_t n, const uint32_t *codewords, const uint8_t *lengths,
                          int32_t bins, uint8_t *out, int64_t capacity, MPI_Comm comm) {
    (void)capacity, (void)comm;
    return huffman_encode(codes, n, codewords, lengths, bins, out);
}
