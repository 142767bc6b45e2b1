#include <stdint.h>

int64_t sz_huffman_encode(const uint16_t *codes, int64_t n, const uint32_t *codewords, const uint8_t *lengths,
                          int32_t bins, uint8_t *out, int64_t capacity) {
    (void)bins, (void)capacity;
    int64_t size = 0;
    uint64_t bits = 0; /* its low `pending` bits are not yet written */
    int pending = 0;

    for (int64_t i = 0; i < n; i++) {
        bits = bits << lengths[codes[i]] | codewords[codes[i]];
        pending += lengths[codes[i]];
        while (pending >= 8) {
            pending -= 8;
            out[size++] = (uint8_t)(bits >> pending);
        }
    }
    if (pending) out[size++] = (uint8_t)(bits << (8 - pending));
    return size;
}
