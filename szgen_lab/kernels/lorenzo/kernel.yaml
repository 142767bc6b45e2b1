level: primitive
summary: 3D Lorenzo residuals of integer codes
prototype: void sz_lorenzo(const int32_t *q, int32_t *d, int64_t nz, int64_t ny, int64_t nx)
outputs:
  d: {length: "n"}
