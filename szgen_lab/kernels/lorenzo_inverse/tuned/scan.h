/* Three prefix sums in one pass: along x in registers, along y in a running row, along z in a running
 * plane. Sums commute, so a slab can start from the plain sum of all earlier planes of residuals. */
#include "../../shared/streaming.h"

enum { STAGED_VALUES = 1024 };

typedef struct {
    int64_t ny, nx, row_vectors;
    uints *row, *plane; /* rows are padded to whole vectors; the extra lanes hold nothing of use */
} scan;

static scan new_scan(int64_t ny, int64_t nx) {
    int64_t row_vectors = (nx + LANES - 1) / LANES;
    uints *row = zeroed((ny + 1) * row_vectors * VECTOR_BYTES);
    return (scan){ny, nx, row_vectors, row, row + row_vectors};
}

static void add_planes(uint32_t *restrict total, const uint32_t *restrict d, int64_t planes, int64_t plane) {
    for (int64_t z = 0; z < planes; z++, d += plane) {
        int64_t i = 0;
        for (; i + LANES <= plane; i += LANES) {
            prefetch_ahead(d + i);
            store(total + i, load(total + i) + load(d + i));
        }
        for (; i < plane; i++) total[i] += d[i];
    }
}

/* With `q` NULL it only advances the running plane. */
static void scan_planes(const scan *s, const uint32_t *d, uint32_t *q, int64_t planes, int streaming) {
    /* Rows have any length, so results gather here and leave in whole cache lines. */
    uint32_t staged[STAGED_VALUES + 2 * LANES];
    int64_t nx = s->nx, ny = s->ny, count = 0, left = planes * ny * nx;
    for (int64_t z = 0; z < planes; z++) {
        uints *running = s->plane;
        for (int64_t y = 0; y < ny; y++) {
            uints carry = {0}, keep = splat(y ? ~0u : 0), *row = s->row;
            for (int64_t x = 0; x < nx; x += LANES, row++, running++) {
                uints v;
                prefetch_ahead(d);
                if (__builtin_expect(left >= LANES, 1)) v = load(d);
                else {
                    uint32_t last[LANES] = {0};
                    v = load(memcpy(last, d, 4 * left));
                }
                v = prefix_sums(v);
                *row = (*row & keep) + v + carry;
                carry += last_lane(v);
                store(staged + count, *running += *row);
                int64_t used = least(LANES, nx - x);
                d += used, left -= used, count += used;
                if (__builtin_expect(count < STAGED_VALUES, 1)) continue;
                int64_t leaving = STAGED_VALUES - (uintptr_t)q / 4 % 16;
                if (q) copy_out(q, staged, 4 * leaving, streaming), q += leaving;
                memmove(staged, staged + leaving, 4 * (count -= leaving));
            }
        }
    }
    if (q) copy_out(q, staged, 4 * count, streaming);
    finish_streaming();
}

/* `earlier` is the sum of the residual planes before the slab, or NULL. */
static void scan_slab(const uint32_t *earlier, const uint32_t *d, uint32_t *q, int64_t planes, int64_t ny, int64_t nx,
                      int streaming) {
    scan s = new_scan(ny, nx);
    if (earlier) scan_planes(&s, earlier, NULL, 1, 0);
    scan_planes(&s, d, q, planes, streaming);
    free(s.row);
}
