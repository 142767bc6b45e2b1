level: primitive
summary: A bitstream from 16-bit codes and a given codebook
prototype: int64_t sz_huffman_encode(const uint16_t *codes, int64_t n, const uint32_t *codewords, const uint8_t *lengths, int32_t bins, uint8_t *out, int64_t capacity)
outputs:
  out: {length: capacity, layout: stream}
