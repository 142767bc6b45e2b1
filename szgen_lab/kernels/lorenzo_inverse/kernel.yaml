level: primitive
summary: Integer codes from their 3D Lorenzo residuals
prototype: void sz_lorenzo_inverse(const int32_t *d, int32_t *q, int64_t nz, int64_t ny, int64_t nx)
outputs:
  q: {length: "n"}
