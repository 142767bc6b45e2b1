#include <stdint.h>
#include <string.h>

int64_t sz_bitpack(const int32_t *d, int64_t n, uint8_t *out, int64_t capacity) {
    (void)capacity;
    int64_t blocks = (n + 31) / 32;
    int64_t size = (blocks + 3) / 4 * 4;
    memset(out, 0, size);

    for (int64_t block = 0; block < blocks; block++) {
        uint32_t magnitudes[32], signs = 0, all_bits = 0;
        for (int j = 0; j < 32; j++) {
            int64_t i = block * 32 + j;
            int32_t value = i < n ? d[i] : 0;
            magnitudes[j] = value < 0 ? 0u - (uint32_t)value : (uint32_t)value;
            signs |= (uint32_t)(value < 0) << j;
            all_bits |= magnitudes[j];
        }
        int width = 0;
        while (width < 32 && all_bits >> width) width++;
        out[block] = (uint8_t)width;
        if (width == 0) continue;

        memcpy(out + size, &signs, 4);
        size += 4;
        for (int bit = 0; bit < width; bit++) {
            uint32_t plane = 0;
            for (int j = 0; j < 32; j++) plane |= (magnitudes[j] >> bit & 1) << j;
            memcpy(out + size, &plane, 4);
            size += 4;
        }
    }
    return size;
}
