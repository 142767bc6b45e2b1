"""A user's script, which test_loading.py runs on three ranks."""

import numpy as np
import pytest
from mpi4py import MPI

import szgen_lab as lab
from szgen_lab.kernels import find_kernel, kernel_names
from szgen_lab.kernels.codes import lorenzo_residuals

world = MPI.COMM_WORLD
mine = (slice(0, 1), slice(1, 5), slice(5, 7))[world.rank]
field = np.random.default_rng(0).normal(size=(7, 9, 40)).cumsum(-1).astype(np.float32)
codes = np.rint(field * 10).astype(np.int32)

lorenzo = lab.load_kernel("tuned", "lorenzo", comm=world)
assert np.array_equal(lorenzo(codes[mine]), lorenzo_residuals(codes)[mine])
assert np.array_equal(lorenzo(codes[mine, 0]), lorenzo_residuals(codes[:, :1])[mine, 0])
with pytest.raises(lab.InputError, match="holds int64"):
    lorenzo(codes[mine].astype(np.int64 if world.rank == 1 else np.int32))
with pytest.raises(lab.InputError, match="agree on the shape of a plane"):
    lorenzo(codes[mine, : 5 + world.rank])

whole = lab.load_kernel("tuned", "predict_quantize")(field, 0.01)
slab = lab.load_kernel("tuned", "predict_quantize", comm=world)(field[mine], 0.01)
assert np.array_equal(slab.codes, whole.codes[mine]) and np.array_equal(slab.rebuilt, whole.rebuilt[mine])

encode, lengths = lab.load_kernel("tuned", "huffman_encode", comm=world), np.array([3, 1, 6], np.uint8)
codewords = np.array([0b101, 0, 0b110011], np.uint32)
assert encode(np.arange(3, dtype=np.uint16), codewords, lengths, 3).tobytes() == b"\xac\xc0"
codewords[2] -= world.rank
with pytest.raises(lab.InputError, match="agree on the tables"):
    encode(np.arange(3, dtype=np.uint16), codewords, lengths, 3)

pair = world.Split(world.rank // 2)
counts = lab.load_kernel("tuned", "histogram", comm=pair)(np.array([world.rank], np.uint16), 3)
assert counts.tolist() == ([1, 1, 0] if world.rank < 2 else [0, 0, 1])

for name in (name for name in kernel_names() if find_kernel(name).is_pipeline):
    codec = lab.load_kernel("tuned", name, comm=world)
    stream, other = codec.compress(field[mine], 0.01), codec.compress(field[mine], 0.1)
    assert np.abs(codec.decompress(stream).astype(float) - field[mine]).max() <= 0.01
with pytest.raises(lab.InputError, match="different calls"):
    codec.decompress(other if world.rank else stream)
with pytest.raises(lab.InputError, match="Rank 0 of 3 wrote"):
    codec.decompress(world.bcast(stream))
with pytest.raises(lab.InputError, match="truncated"):
    codec.decompress(stream[:-1] if world.rank == 2 else stream)
with pytest.raises(lab.InputError, match="agree on the scalars"):
    codec.compress(field[mine], 1 + world.rank)
with pytest.raises(lab.InputError, match="needs an mpi4py communicator"):
    lab.load_kernel("tuned", "szp", "mpi")
print("done", flush=True)
