/* The codebook of a window of neighbouring codes, kept in registers, where a shuffle looks up a vector of codes.
 * An entry is a codeword above a 4-bit length, or 0 if the codeword is too long for that. */
#include "pieces.h"

enum { WINDOW = VECTOR_BITS == 512 ? 128 : 32, SHORT_LENGTH = 12, VECTOR_CODES = 2 * LANES };
typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t quads __attribute__((vector_size(VECTOR_BYTES)));
typedef struct { shorts tables[4]; uint16_t first; } window;

/* A codeword of length l stands for about 2^-l of the codes; in units of 2^-MAX_LENGTH. */
INLINE int64_t share_of(codebook book, int code) {
    return book.lengths[code] && book.lengths[code] <= SHORT_LENGTH ? 1 << (MAX_LENGTH - book.lengths[code]) : 0;
}

static window best_window(codebook book, int bins) {
    int first = 0;
    for (int64_t last = 0, share = 0, best = 0; last < bins; last++) {
        share += share_of(book, last) - (last >= WINDOW ? share_of(book, last - WINDOW) : 0);
        if (share > best) best = share, first = most(last - WINDOW + 1, 0);
    }
    window found = {.first = first};
    for (int i = 0; i < least(WINDOW, bins - first); i++) {
        uint16_t entry = share_of(book, first + i) ? book.codewords[first + i] << 4 | book.lengths[first + i] : 0;
#if VECTOR_BITS == 512
        found.tables[i / 32][i % 32] = entry;
#else
        /* A byte shuffle reaches 16 entries, in its own half of the vector. */
        uint8_t *low = (uint8_t *)&found.tables[i / 16] + i % 16, *high = (uint8_t *)&found.tables[2 + i / 16] + i % 16;
        low[0] = low[16] = (uint8_t)entry;
        high[0] = high[16] = entry >> 8;
#endif
    }
    return found;
}

/* Returns whether every code has an entry. */
INLINE int look_up(const window *w, const uint16_t *codes, shorts *entries) {
    shorts index = (shorts)load(codes) - w->first;
#if VECTOR_BITS == 512
    __m512i low = (__m512i)__builtin_shuffle(w->tables[0], w->tables[1], index);
    __m512i high = (__m512i)__builtin_shuffle(w->tables[2], w->tables[3], index);
    __m512i found = _mm512_mask_mov_epi16(low, _mm512_test_epi16_mask((__m512i)index, _mm512_set1_epi16(64)), high);
    *entries = (shorts)found;
    __mmask32 inside = _mm512_cmplt_epu16_mask((__m512i)index, _mm512_set1_epi16(WINDOW));
    return _mm512_mask_test_epi16_mask(inside, found, found) == UINT32_MAX;
#else
    /* An index with its top bit set gives zero: so do the high byte, and the codes of the other table or of none. */
    *entries = (shorts){0};
    UNROLLED for (int half = 0; half < 2; half++, index -= 16) {
        __m256i order = (__m256i)((shorts)_mm256_min_epu16((__m256i)index, _mm256_set1_epi16(16)) + 0x8070);
        *entries |= (shorts)_mm256_shuffle_epi8((__m256i)w->tables[half], order);
        *entries |= (shorts)_mm256_shuffle_epi8((__m256i)w->tables[2 + half], order) << 8;
    }
    return !_mm256_movemask_epi8((__m256i)(*entries == 0));
#endif
}

/* Joins the entries into pieces of four codewords, and those into pieces of eight if they all fit. */
INLINE void append_entries(writer *w, shorts entries) {
    uints lengths = (uints)(entries & 15), words = (uints)(entries >> 4);
    quads pairs = (quads)((words & 0xffff) << (lengths >> 16) | words >> 16);
    quads pair_lengths = (quads)((lengths & 0xffff) + (lengths >> 16));
    quads fours = (pairs & UINT32_MAX) << (pair_lengths >> 32) | pairs >> 32;
    quads four_lengths = (pair_lengths & UINT32_MAX) + (pair_lengths >> 32);
    quads next = (quads)__builtin_shuffle((uints)fours, LANE_INDEX ^ 2);
    quads next_lengths = (quads)__builtin_shuffle((uints)four_lengths, LANE_INDEX ^ 2);
    quads eights = fours << next_lengths | next, eight_lengths = four_lengths + next_lengths;
    int too_long = lane_bits((ints)(PIECE_BITS - eight_lengths));

    /* Through memory: loads are cheaper than extracting lanes. */
    struct { quads bits, lengths; } spilled;
    if (__builtin_expect(too_long, 0)) {
        spilled.bits = fours, spilled.lengths = four_lengths;
        for (int k = 0; k < LANES / 2; k++) append(w, (piece){spilled.bits[k], spilled.lengths[k]});
        return;
    }
    spilled.bits = eights, spilled.lengths = eight_lengths;
    __asm__("" : "+m"(spilled));
    UNROLLED for (int k = 0; k < LANES / 2; k += 2) append(w, (piece){spilled.bits[k], spilled.lengths[k]});
}
