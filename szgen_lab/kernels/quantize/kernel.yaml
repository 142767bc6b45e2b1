level: primitive
summary: Nearest integer to x / (2·eb)
prototype: void sz_quantize(const value_t *x, int32_t *q, int64_t n, double eb)
outputs:
  q: {length: "n"}
