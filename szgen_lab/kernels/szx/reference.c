#include <stdint.h>
#include <string.h>
#include <tgmath.h>

/* Stream: for each block of 128 values
 *   a byte: how many leading bits of each value are kept, or CONSTANT
 *   the midpoint
 *   unless CONSTANT: a 2-bit code for each value, then each value's unshared bytes, lowest first
 */
#if VALUE_BITS == 32
typedef uint32_t word;
enum { MANTISSA_BITS = 23 };
#else
typedef uint64_t word;
enum { MANTISSA_BITS = 52 };
#endif
enum { BLOCK = 128, CONSTANT = 0, LOSSLESS = VALUE_BITS, REPEAT = 3 };
typedef union { value_t value; word bits; } number;

static int exponent(value_t magnitude) { return (int)((number){magnitude}.bits >> MANTISSA_BITS); }

static word shorten(value_t value, value_t midpoint, int kept) {
    if (kept == LOSSLESS) return (number){value}.bits;
    word half = (word)1 << (VALUE_BITS - kept - 1);
    return ((number){value - midpoint}.bits + half) >> (VALUE_BITS - kept);
}

static value_t rebuild(word shortened, value_t midpoint, int kept) {
    value_t value = (number){.bits = shortened << (VALUE_BITS - kept)}.value;
    return kept == LOSSLESS ? value : value + midpoint;
}

static int keeps_bound(const value_t *x, int count, value_t midpoint, int kept, value_t limit) {
    for (int j = 0; j < count; j++)
        if (!(fabs(rebuild(shorten(x[j], midpoint, kept), midpoint, kept) - x[j]) <= limit)) return 0;
    return 1;
}

static int bits_to_keep(const value_t *x, int count, value_t limit, value_t *midpoint) {
    value_t low = x[0], high = x[0];
    *midpoint = 0;
    for (int j = 0; j < count; j++) {
        if (!isfinite(x[j])) return LOSSLESS;
        if (x[j] < low) low = x[j];
        if (x[j] > high) high = x[j];
    }
    volatile value_t half_range = (high - low) / 2; /* volatile: not to be fused into the sum */
    if (!isfinite(half_range)) return LOSSLESS;
    *midpoint = low + half_range;
    value_t radius = fabs(fmax(high - *midpoint, *midpoint - low));
    if (radius <= limit) return CONSTANT;

    int mantissa = exponent(radius) - exponent(limit) - 1;
    int kept = VALUE_BITS - MANTISSA_BITS + (mantissa < 0 ? 0 : mantissa);
    while (kept < LOSSLESS && !keeps_bound(x, count, *midpoint, kept, limit)) kept++;
    return kept < LOSSLESS ? kept : LOSSLESS;
}

int64_t sz_compress(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out, int64_t capacity) {
    (void)capacity;
    int64_t n = nz * ny * nx;
    /* An error that is at most this once rounded to the value type was at most eb before. */
    value_t limit = nextafter((value_t)eb, (value_t)0);
    uint8_t *end = out;

    for (int64_t start = 0; start < n; start += BLOCK) {
        int count = n - start < BLOCK ? (int)(n - start) : BLOCK;
        value_t midpoint;
        int kept = bits_to_keep(x + start, count, limit, &midpoint), bytes = (kept + 7) / 8;
        *end++ = (uint8_t)kept;
        memcpy(end, &midpoint, sizeof midpoint);
        end += sizeof midpoint;
        if (kept == CONSTANT) continue;

        uint8_t *codes = memset(end, 0, (count + 3) / 4);
        end += (count + 3) / 4;
        word previous = 0;
        for (int j = 0; j < count; j++) {
            word current = shorten(x[start + j], midpoint, kept), change = current ^ previous;
            previous = current;
            int shared = 0;
            while (shared < 2 && change >> 8 * (bytes - 1 - shared) == 0) shared++;
            codes[j / 4] |= (change ? shared : REPEAT) << j % 4 * 2;
            for (int byte = 0; change && byte < bytes - shared; byte++) *end++ = (uint8_t)(change >> 8 * byte);
        }
    }
    return end - out;
}

void sz_decompress(const uint8_t *in, int64_t size, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    (void)size;
    int64_t n = nz * ny * nx;

    for (int64_t start = 0; start < n; start += BLOCK) {
        int count = n - start < BLOCK ? (int)(n - start) : BLOCK;
        int kept = *in++, bytes = (kept + 7) / 8;
        value_t midpoint;
        memcpy(&midpoint, in, sizeof midpoint);
        in += sizeof midpoint;
        if (kept == CONSTANT) {
            for (int j = 0; j < count; j++) x[start + j] = midpoint;
            continue;
        }

        const uint8_t *codes = in;
        in += (count + 3) / 4;
        word current = 0;
        for (int j = 0; j < count; j++) {
            int code = codes[j / 4] >> j % 4 * 2 & 3;
            for (int byte = 0; code != REPEAT && byte < bytes - code; byte++) current ^= (word)*in++ << 8 * byte;
            x[start + j] = rebuild(current, midpoint, kept);
        }
    }
}
