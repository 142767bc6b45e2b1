level: primitive
summary: Lorenzo prediction from rebuilt neighbours, and 16-bit codes for the residuals
prototype: void sz_predict_quantize(const value_t *x, uint16_t *codes, value_t *rebuilt, int64_t nz, int64_t ny, int64_t nx, double eb)
outputs:
  codes: {length: "n"}
  rebuilt: {length: "n"}
