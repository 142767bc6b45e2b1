#include <stdint.h>
#include <tgmath.h>

enum { RADIUS = 32768, STEP_BITS = 9, MAX_EXPONENT = VALUE_BITS == 32 ? 128 : 1024 };

/* Short and small enough that its product with any code is exact, so fusing that product changes nothing. */
static value_t step_for(double eb) {
    int exponent;
    double clamped = fmin(fmax(2 * eb, ldexp(1.0, 2 - MAX_EXPONENT)), ldexp(1.0, MAX_EXPONENT - 16));
    double fraction = frexp(clamped, &exponent);
    return (value_t)ldexp(floor(ldexp(fraction, STEP_BITS)), exponent - STEP_BITS);
}

static value_t difference(const value_t *rebuilt, int64_t z, int64_t y, int64_t x, int64_t ny, int64_t nx) {
    if (z < 0 || y < 0) return 0;
    const value_t *row = rebuilt + (z * ny + y) * nx;
    return x ? row[x] - row[x - 1] : row[x];
}

void sz_predict_quantize(const value_t *x, uint16_t *codes, value_t *rebuilt, int64_t nz, int64_t ny, int64_t nx,
                         double eb) {
    value_t step = step_for(eb), inverse = 1 / step;
    /* An error that is at most this once rounded to the value type was at most eb before. */
    value_t limit = nextafter((value_t)eb, (value_t)0);

    for (int64_t z = 0; z < nz; z++)
        for (int64_t y = 0; y < ny; y++)
            for (int64_t column = 0; column < nx; column++) {
                int64_t i = (z * ny + y) * nx + column;
                value_t left = column ? rebuilt[i - 1] : 0;
                value_t above = difference(rebuilt, z, y - 1, column, ny, nx);
                value_t behind = difference(rebuilt, z - 1, y, column, ny, nx)
                               - difference(rebuilt, z - 1, y - 1, column, ny, nx);
                value_t prediction = left + (above + behind);
                value_t q = rint((x[i] - prediction) * inverse), nearest = prediction + q * step;
                /* Both tests are written so that NaN fails them. */
                if (fabs(q) < RADIUS && fabs(nearest - x[i]) <= limit) {
                    codes[i] = (uint16_t)(q + RADIUS);
                    rebuilt[i] = nearest;
                } else {
                    codes[i] = 0;
                    rebuilt[i] = x[i];
                }
            }
}
