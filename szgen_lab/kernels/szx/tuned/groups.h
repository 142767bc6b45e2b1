/* Drops and restores the shared bytes of a group of words, 16 bytes in all, with one shuffle from a table.
 * A group's key holds the low bits of its 2-bit codes, then the high bits. */
#include "../../shared/value_lanes.h"

enum { GROUP = 16 / sizeof(word), KEY_BITS = 2 * GROUP, KEYS = 1 << KEY_BITS, REPEAT = 3, FEWEST_BYTES = 2 };
typedef int8_t group __attribute__((vector_size(16)));
typedef struct { group drop[KEYS], restore[KEYS]; uint8_t stored[KEYS]; } shuffles;

static shuffles shuffle_tables[sizeof(word) - FEWEST_BYTES + 1];

__attribute__((constructor)) static void fill_shuffle_tables(void) {
    for (int bytes = FEWEST_BYTES; bytes <= (int)sizeof(word); bytes++)
        for (int key = 0; key < KEYS; key++) {
            shuffles *table = &shuffle_tables[bytes - FEWEST_BYTES];
            table->restore[key] = ~(group){0};
            for (int j = 0; j < GROUP; j++) {
                int code = (key >> j & 1) + 2 * (key >> (GROUP + j) & 1);
                for (int byte = 0; code != REPEAT && byte < bytes - code; byte++) {
                    table->drop[key][table->stored[key]] = j * sizeof(word) + byte;
                    table->restore[key][j * sizeof(word) + byte] = table->stored[key]++;
                }
            }
        }
}

INLINE const shuffles *shuffles_for(int kept_bits) { return &shuffle_tables[(kept_bits + 7) / 8 - FEWEST_BYTES]; }

/* A negative index gives zero. */
INLINE group shuffled(const void *from, group order) {
    group bytes;
    memcpy(&bytes, from, sizeof bytes);
#if VECTOR_BITS > 128
    return (group)_mm_shuffle_epi8((__m128i)bytes, (__m128i)order);
#else
    return __builtin_shuffle(bytes, order) & (order >= 0);
#endif
}

/* The keys of 64 words: those of the even groups, and of the odd ones. */
typedef struct { uint64_t of[2]; } keys;

INLINE keys keys_from(uint64_t low_bits, uint64_t high_bits) {
    uint64_t even = UINT64_MAX / ((1 << GROUP) + 1), swapped = (low_bits >> GROUP ^ high_bits) & even;
    return (keys){{low_bits ^ swapped << GROUP, high_bits ^ swapped}};
}

INLINE unsigned key_of(const uint8_t *stored_keys, int index) {
    int bit = index / 2 * KEY_BITS;
    return stored_keys[index % 2 * 8 + bit / 8] >> bit % 8 & (KEYS - 1);
}

/* Joined in registers: a load that spans several recent stores would stall. */
INLINE words joined(const group *groups) {
#if VECTOR_BITS == 512
    __m256i low = _mm256_set_m128i((__m128i)groups[1], (__m128i)groups[0]);
    __m256i high = _mm256_set_m128i((__m128i)groups[3], (__m128i)groups[2]);
    return (words)_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#elif VECTOR_BITS == 256
    return (words)_mm256_set_m128i((__m128i)groups[1], (__m128i)groups[0]);
#else
    return (words)groups[0];
#endif
}
