level: primitive
summary: Fixed-length packing of integers in blocks of 32
prototype: int64_t sz_bitpack(const int32_t *d, int64_t n, uint8_t *out, int64_t capacity)
outputs:
  out: {length: capacity, layout: stream}
