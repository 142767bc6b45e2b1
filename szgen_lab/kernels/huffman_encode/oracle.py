import heapq
from collections.abc import Iterator

import numpy as np

from szgen_lab.fields import Array, Field, blocks
from szgen_lab.fields.synthetic import awkward_shapes
from szgen_lab.kernels import Problem, Variation, find_kernel

MAX_LENGTH = 24


def problem(field: Field, eb: float) -> Problem:
    """The codes that `histogram` counts, and the Huffman code of their counts."""
    histogram = find_kernel("histogram").oracle
    counted = histogram.problem(field, eb)
    lengths = huffman_lengths(histogram.expected(counted)["counts"])
    return _with_codebook(field.name, counted.data, lengths, canonical_codewords(lengths))


def edge_cases(rng: np.random.Generator, dtype: str) -> Iterator[Problem]:
    def case(name: str, codes: Array, lengths: Array) -> Problem:
        # Flipping the same bits of every codeword leaves a prefix code that is not canonical.
        flips = rng.integers(1 << MAX_LENGTH) >> (MAX_LENGTH - lengths.astype(np.int64))
        return _with_codebook(name, codes.reshape(-1, 1, 1), lengths, canonical_codewords(lengths) ^ flips)

    def fitted(name: str, codes: Array, bins: int) -> Problem:
        codes = np.rint(codes).clip(0, bins - 1).astype(np.uint16).reshape(-1)
        return case(name, codes, huffman_lengths(np.bincount(codes, minlength=bins)))

    for shape in awkward_shapes(rng):
        bins = int(rng.choice([2, 3, 33, 255, 1024, 4097]))
        yield fitted("a peak", rng.laplace(rng.integers(bins), 10 ** rng.uniform(-0.5, 1.5), shape), bins)
    count = int(rng.integers(100_000, 200_000))
    yield fitted("a sharp peak", rng.laplace(32768, 0.3, count), 65536)
    yield fitted("a peak and outliers", rng.laplace(512, 2, count) * (rng.random(count) > 0.002), 1024)
    yield fitted("the first and last code", rng.choice([0, 65535], count), 65536)
    yield fitted("long runs", np.repeat(rng.integers(777, size=200), rng.integers(1, 900, 200)), 777)
    yield fitted("one code", np.full((1 << 17) + 1, 512), 1024)
    yield fitted("zeros", np.zeros(1001), 1)
    yield case("every code", rng.integers(65536, size=count), rng.integers(16, MAX_LENGTH + 1, 65536))
    yield case("only the longest codewords", rng.integers(300, size=count), np.full(300, MAX_LENGTH))
    ladder = rng.permutation(np.arange(1, MAX_LENGTH + 1))
    yield case("codewords of every length", rng.integers(MAX_LENGTH, size=count), ladder)
    yield case("runs of each length", np.repeat(rng.integers(MAX_LENGTH, size=999), rng.integers(1, 99, 999)), ladder)


def variation(problem: Problem, rng: np.random.Generator) -> Variation:
    """Only codes that have a codeword."""
    return Variation(rng.choice(np.flatnonzero(problem.tables["lengths"]), 4096).astype(np.uint16))


def expected(problem: Problem) -> dict[str, Array]:
    codes = problem.data.reshape(-1)
    codewords, lengths = (problem.tables[name].astype(np.uint64) for name in ("codewords", "lengths"))
    words, bits = np.zeros(codes.size * MAX_LENGTH // 64 + 2, np.uint64), 0
    for block in blocks(codes.size):
        indices = codes[block].astype(np.intp)
        pieces, sizes = _joined(codewords.take(indices), lengths.take(indices))
        ends = bits + np.cumsum(sizes)
        # A piece ends in one 64-bit word, and may begin in the word before. Pieces share no bit, so adding is ORing.
        last_word, in_last = (ends >> 6).astype(np.intp), ends & 63
        np.add.at(words, last_word + 1, pieces << 1 << (63 - in_last))
        np.add.at(words, last_word, pieces >> in_last)
        bits = int(ends[-1])
    return {"out": words[1 : bits // 64 + 2].astype(">u8").view(np.uint8)[: (bits + 7) // 8]}


def huffman_lengths(counts: Array) -> Array:
    """Halves the counts until no codeword is too long. A lone code gets one bit."""
    used = np.flatnonzero(counts)
    trees = [(int(counts[code]), [code]) for code in used]
    lengths = np.zeros(counts.size, np.int64)
    heapq.heapify(trees)
    while len(trees) > 1:
        (first_count, first), (second_count, second) = heapq.heappop(trees), heapq.heappop(trees)
        lengths[first + second] += 1
        heapq.heappush(trees, (first_count + second_count, first + second))
    lengths[used] = np.maximum(lengths[used], 1)
    return lengths if lengths.max() <= MAX_LENGTH else huffman_lengths(counts - counts // 2)


def canonical_codewords(lengths: Array) -> Array:
    """In order of length, each codeword starts where the share of the code space before it ends."""
    order = np.argsort(lengths, kind="stable")
    spare_bits = MAX_LENGTH - lengths[order].astype(np.int64)
    shares = np.where(lengths[order] > 0, 1 << spare_bits, 0)
    codewords = np.empty(lengths.size, np.int64)
    codewords[order] = (np.cumsum(shares) - shares) >> spare_bits
    return codewords


def _with_codebook(name: str, codes: Array, lengths: Array, codewords: Array) -> Problem:
    tables: dict[str, Array] = {"codewords": codewords.astype(np.uint32), "lengths": lengths.astype(np.uint8)}
    return Problem(name, codes.astype(np.uint16, copy=False), {"bins": lengths.size}, tables)


def _joined(pieces: Array, sizes: Array) -> tuple[Array, Array]:
    """Joins neighbours while they fit a word, so that fewer pieces have to be placed."""
    while pieces.size % 2 == 0 and (joint_sizes := sizes[::2] + sizes[1::2]).max() < 64:
        pieces, sizes = pieces[::2] << sizes[1::2] | pieces[1::2], joint_sizes
    return pieces, sizes
