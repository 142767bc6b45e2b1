/* A piece is several codewords joined, so that the chain through the stream's position has fewer links. */
#include "../../shared/simd.h"

/* With up to seven bits pending, a piece of this length still fits a word. */
enum { MAX_LENGTH = 24, PIECE_BITS = 56 };
typedef struct { uint64_t bits, length; } piece;
typedef struct { uint8_t *at; uint64_t bits, pending; } writer;
typedef struct { const uint32_t *codewords; const uint8_t *lengths; } codebook;

/* Always stores a whole word, and then steps over the bytes that are complete. */
INLINE void append(writer *w, piece p) {
    w->bits = w->bits << p.length | p.bits;
    w->pending += p.length;
    uint64_t big_endian = __builtin_bswap64(w->bits << (-w->pending & 63));
    memcpy(w->at, &big_endian, 8);
    w->at += w->pending / 8;
    w->pending %= 8;
}

INLINE piece piece_of(codebook book, uint16_t code) { return (piece){book.codewords[code], book.lengths[code]}; }
INLINE piece join(piece a, piece b) { return (piece){a.bits << b.length | b.bits, a.length + b.length}; }

INLINE void append_both(writer *w, piece a, piece b) {
    if (__builtin_expect(a.length + b.length <= PIECE_BITS, 1)) append(w, join(a, b));
    else append(w, a), append(w, b);
}

INLINE void append_four(writer *w, codebook book, const uint16_t *codes) {
    append_both(w, join(piece_of(book, codes[0]), piece_of(book, codes[1])),
                join(piece_of(book, codes[2]), piece_of(book, codes[3])));
}
