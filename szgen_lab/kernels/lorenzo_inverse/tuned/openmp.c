#include "scan.h"
#include "../../shared/threads.h"

/* T threads cut the field into T + 1 slabs. Thread 0 finishes a short first slab while the others sum
 * slabs 1 to T - 1; then each finishes one of slabs 1 to T. Nobody idles, and two slabs are read once. */
void sz_lorenzo_inverse(const int32_t *residuals, int32_t *codes, int64_t nz, int64_t ny, int64_t nx) {
    const uint32_t *d = (const uint32_t *)residuals;
    uint32_t *q = (uint32_t *)codes;
    int64_t plane = ny * nx, stride = (plane + 15) & ~15LL;
    int streaming = worth_streaming(q, 4 * nz * plane), wanted = (int)least(omp_get_max_threads(), nz / 2);
    if (wanted < 2 || nz * plane < PARALLEL_VALUES) {
        scan_slab(NULL, d, q, nz, ny, nx, streaming);
        return;
    }
    uint32_t *sums = zeroed(4 * stride * wanted);
#pragma omp parallel num_threads(wanted)
    {
        int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads(), first = nz / (3 * threads + 1);
        int64_t cut[3];
        for (int k = 0; k < 3; k++) cut[k] = thread + k ? first + (nz - first) * (thread + k - 1) / threads : 0;
        if (thread == 0) scan_slab(NULL, d, q, first, ny, nx, streaming);
        else add_planes(sums + thread * stride, d + cut[0] * plane, cut[1] - cut[0], plane);
        /* The residuals of the first slab sum to the 2D residuals of its last plane. */
        if (thread == 0 && first) {
            const uint32_t *last = q + (first - 1) * plane;
            for (int64_t y = 0; y < ny; y++)
                for (int64_t x = 0, i = y * nx; x < nx; x++, i++)
                    sums[i] = last[i] - (x ? last[i - 1] : 0) - (y ? last[i - nx] - (x ? last[i - nx - 1] : 0) : 0);
        }
#pragma omp barrier
        range mine = my_share(0, plane);
        for (int64_t t = 1; t < threads; t++)
            for (int64_t i = mine.begin; i < mine.end; i++) sums[t * stride + i] += sums[(t - 1) * stride + i];
#pragma omp barrier
        scan_slab(sums + thread * stride, d + cut[1] * plane, q + cut[1] * plane, cut[2] - cut[1], ny, nx, streaming);
    }
    free(sums);
}
