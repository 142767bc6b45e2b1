/* The stream: the bound, where each tile after the first starts, the tiles, and padding. Tiles, plans and codes are the reference's,
 * so the values that come back are too. Only the entropy coding differs. */
#include "tile.h"
#include <omp.h>

/* A code takes under 5 bytes, and a miss under 3 more than its value. */
enum { STAGED_BYTES = TILE_VALUES * (sizeof(value_t) + 8) };

typedef struct { int64_t size[3], side[3], across[3], count; } tiling;

/* Sides of 2^k + 1 points need no extrapolation. */
static tiling tiling_of(int64_t nz, int64_t ny, int64_t nx) {
    tiling all = {{nz, ny, nx}, {2, 2, 2}, {0}, 1};
    for (int turn = 0; turn < 60; turn++) {
        int64_t *side = all.side, a = 2 - turn % 3;
        side[a] = 2 * side[a] - 1;
        if (least(side[0], nz) * least(side[1], ny) * least(side[2], nx) > TILE_VALUES) side[a] = (side[a] + 1) / 2;
    }
    for (int a = 0; a < 3; a++) all.count *= all.across[a] = (all.size[a] + all.side[a] - 1) / all.side[a];
    return all;
}

static tile tile_at(const tiling *all, int64_t index) {
    tile t = {{0}, 0, all->size[2], all->size[1] * all->size[2]};
    for (int64_t a = 2, stride = 1; a >= 0; index /= all->across[a], stride *= all->size[a--]) {
        int64_t first = index % all->across[a] * all->side[a];
        t.size[a] = (int)least(all->side[a], all->size[a] - first), t.start += first * stride;
    }
    return t;
}

static void *allocated(size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory) abort();
    return memory;
}

/* Unlike aligned_alloc's, a block from malloc is reused by the next call, with its pages in place. */
INLINE void *aligned(uint8_t *memory) { return memory + -(uintptr_t)memory % 64; }

INLINE int team_for(const tiling *all) { return (int)least(all->count, omp_get_max_threads()); }

INLINE int64_t tile_start(const tiling *all, const uint8_t *stream, int64_t index) {
    return index ? (int64_t)eight_bytes(stream + 8 * index) : 8 * all->count;
}

/* Tiles differ too much in time for a thread to wait for its predecessor's size. So they are kept until all
 * sizes are known, and the stream is the same on any number of threads. */
static int64_t compress_tiles(const value_t *x, int64_t nz, int64_t ny, int64_t nx, double eb, uint8_t *out) {
    const tiling all = tiling_of(nz, ny, nx);
    struct { uint8_t *bytes; int64_t size; } *kept = allocated(all.count * sizeof *kept);
    int64_t end = 8 * all.count;
    eb = fmin(eb, LARGEST / 16);
    memcpy(out, &eb, 8);
#pragma omp parallel num_threads(team_for(&all))
    {
        uint8_t *memory = allocated(sizeof(workspace) + 64 + STAGED_BYTES), *staged = memory + sizeof(workspace) + 64;
        int alone = omp_get_num_threads() == 1;
#pragma omp for schedule(monotonic : dynamic)
        for (int64_t index = 0; index < all.count; index++) {
            tile t = tile_at(&all, index);
            uint8_t *to = alone ? out + end : staged;
            int64_t size = kept[index].size = encode_tile(aligned(memory), &t, x, eb, to) - to;
            if (alone) end += size;
            else kept[index].bytes = memcpy(allocated(size), to, size);
        }
        free(memory);
#pragma omp single
        {
            end = 8 * all.count;
            for (int64_t index = 0; index < all.count; end += kept[index++].size)
                if (index) memcpy(out + 8 * index, &end, 8);
        }
#pragma omp for
        for (int64_t index = 0; index < (alone ? 0 : all.count); index++) {
            memcpy(out + tile_start(&all, out, index), kept[index].bytes, kept[index].size);
            free(kept[index].bytes);
        }
    }
    free(kept);
    memset(out + end, 0, SLACK);
    return end + SLACK;
}

static void decompress_tiles(const uint8_t *in, value_t *x, int64_t nz, int64_t ny, int64_t nx) {
    const tiling all = tiling_of(nz, ny, nx);
    double eb;
    memcpy(&eb, in, 8);
#pragma omp parallel num_threads(team_for(&all))
    {
        uint8_t *memory = allocated(sizeof(workspace) + 64);
#pragma omp for schedule(dynamic) nowait
        for (int64_t index = 0; index < all.count; index++) {
            tile t = tile_at(&all, index);
            decode_tile(aligned(memory), &t, in + tile_start(&all, in, index), eb, x);
        }
        free(memory);
    }
}
