import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from szgen_lab import InputError, load_field
from szgen_lab.fields import catalogue, limits

VALUES = np.linspace(-3, 5, 24, dtype=np.float32).reshape(2, 3, 4)
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


@seeded
@given(
    arrays(st.sampled_from(["float32", "float64"]), array_shapes(max_dims=5, max_side=4)),
    st.sampled_from("<>"),
    st.sampled_from("CF"),
)
def test_order_and_endianness_change_nothing(values, endian, order):
    stored = values.astype(values.dtype.newbyteorder(endian), order=order)
    np.save("a.npy", stored)
    stored.tofile("a.dat")
    raw = load_field("a.dat", shape=values.shape, dtype=stored.dtype.str)
    for field in (load_field("a.npy"), load_field(stored), raw):
        assert field.values.shape == values.shape and field.values.tobytes() == values.tobytes()
        assert field.values.flags.c_contiguous and field.values.dtype.isnative
        assert field.sha256 == load_field(values).sha256


@pytest.mark.parametrize("shape", ["2x3x4", "2X3X4", "2×3×4", "2,3,4", " 2 x 3 x 4", "2 3 4", "(2, 3, 4)", [2, 3, 4]])
def test_a_shape_as_people_type_it(shape):
    VALUES.tofile("a.F32")
    assert np.array_equal(load_field("a.F32", shape=shape).values, VALUES)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("float", "float32"), ("F32", "float32"), (np.float32, "float32"), ("double", "float64"), ("f8", "float64")],
)
def test_a_type_as_people_name_it(name, dtype):
    VALUES.astype(dtype).tofile("a.bin")
    assert load_field("a.bin", shape=24, dtype=name).dtype == dtype


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("a.f32", {"shape": "2x3x5"}, "96 bytes, but 2x3x5 float32 values take 120"),
        ("a.f32", {"shape": "3x4"}, "fits it as float64"),
        ("a.f32", {"shape": "3x4", "dtype": "float64"}, "named as float32"),
        ("a.f32", {}, "24 float32 values .* --shape"),
        ("a.dat", {"shape": "24"}, "--dtype"),
        ("a.dat", {"shape": "24", "dtype": "int32"}, "float32 or float64"),
        *(("a.f32", {"shape": shape}, "sizes of 1 or more") for shape in ("0x24", "-2x-12", "2.5x4", "", "2xx12")),
        ("a.f32", {"shape": "24", "fill": "none"}, "must be a number"),
        ("a.f32", {"shape": "24", "var": "t"}, "--var"),
        ("a.npy", {}, r"not a whole \.npy"),
    ],
)
def test_a_raw_file_that_does_not_fit_is_refused(name, arguments, message):
    VALUES.tofile(name)
    with pytest.raises(InputError, match=message):
        load_field(name, **arguments)


@pytest.mark.parametrize(
    ("values", "arguments", "message"),
    [
        (np.zeros((0, 3), np.float32), {}, "no values"),
        (np.arange(4, dtype=np.int16), {}, "int16.*--dtype"),
        (np.ones(4, np.float16), {}, "float16.*--dtype"),
        (np.array([2**24 + 1]), {"dtype": "float32"}, "would change its values"),
        (np.array([0.1]), {"dtype": "float32"}, "would change its values"),
        (np.ones(4, complex), {"dtype": "float64"}, "complex128"),
        (np.array(["1.5"]), {"dtype": "float64"}, "str"),
        (np.zeros(4, "f4,f4"), {}, "void"),
        (np.array([{}]), {}, "array of numbers"),
        (VALUES, {"shape": "4x3x2"}, r"has the shape \(2, 3, 4\)"),
    ],
)
def test_an_array_that_is_no_field_is_refused(values, arguments, message):
    np.save("a.npy", values)
    with pytest.raises(InputError, match=message):
        load_field("a.npy", **arguments)


@pytest.mark.parametrize("size", [4, 8])
@pytest.mark.parametrize("name", [*catalogue(), "whole numbers"])
def test_big_endian_values_are_not_read_as_little_endian_unasked(name, size):
    values = (load_field(name).values if name in catalogue() else np.arange(300)).astype(f"<f{size}")
    values.tofile(f"little.f{8 * size}")
    values.byteswap().tofile(big := f"big.f{8 * size}")
    assert np.array_equal(load_field(f"little.f{8 * size}", shape=values.shape).values, values)
    with pytest.raises(InputError, match=f"looks big-endian.*'>f{size}'"):
        load_field(big, shape=values.shape)
    assert load_field(big, shape=values.shape, dtype=f"<f{size}").values.tobytes() == values.byteswap().tobytes()


def test_a_wide_range_alone_is_no_sign_of_the_wrong_byte_order():
    np.geomspace(1e-37, 1e37, 999).astype("<f4").tofile("a.f32")
    assert load_field("a.f32", shape=999).extremes[1] == np.float32(1e37)


@pytest.mark.parametrize("length", [0, 5, 9, 60, 128, -1])
def test_a_cut_off_npy_file_is_refused(length):
    np.save("a.npy", VALUES)
    Path("a.npy").write_bytes(Path("a.npy").read_bytes()[:length])
    with pytest.raises(InputError, match=r"a\.npy is not a whole"):
        load_field("a.npy")


@pytest.mark.parametrize(("old", "new"), [(b"}", b" "), (b"<f4", b"<f3"), (b"(2,", b"(9,"), (b"(2, ", b"(-2,")])
def test_a_damaged_npy_header_is_refused(old, new):
    np.save("a.npy", VALUES)
    Path("a.npy").write_bytes(Path("a.npy").read_bytes().replace(old, new, 1))
    with pytest.raises(InputError, match=r"a\.npy is not a whole"):
        load_field("a.npy")


@pytest.mark.parametrize("stored", ["int16", ">i4", "uint8", "float16", "float64"])
def test_other_types_convert_on_request_where_nothing_is_lost(stored):
    field = load_field(np.arange(6).astype(stored), dtype="float32", shape="2x3", fill=5)
    assert (field.dtype, field.values.tolist(), field.extremes) == ("float32", [[0, 1, 2], [3, 4, 5]], (0, 4))


@pytest.mark.parametrize(("stored", "dtype"), [("float32", None), ("int32", "float32")])
def test_masked_values_are_missing(stored, dtype):
    field = load_field(np.ma.array([1, 2**30 + 1, 3], dtype=stored, mask=[0, 1, 0]), dtype=dtype)
    assert field.dtype == "float32" and np.array_equal(field.values, [1, np.nan, 3], equal_nan=True)


@pytest.mark.parametrize(
    ("shape", "volume"),
    [((5,), (5, 1, 1)), ((4, 5), (4, 1, 5)), ((1, 4, 5), (4, 1, 5)), ((2, 3, 4, 5), (6, 4, 5)), ((), (1, 1, 1))],
)
def test_kernels_see_three_axes(shape, volume):
    assert load_field(np.ones(shape)).volume.shape == volume


@pytest.mark.parametrize("name", ["a.npy", "a.f32"])
def test_a_field_beyond_the_memory_limit_is_refused_unread(name, monkeypatch):
    np.lib.format.open_memmap("a.npy", "w+", np.float32, (2**18,)).flush()
    np.zeros(2**18, np.float32).tofile("a.f32")
    monkeypatch.setattr(limits, "available_memory_bytes", lambda: 9 << 20)
    for reader in ("fromfile", "array"):
        monkeypatch.setattr(np, reader, lambda *_, **__: pytest.fail("the file was read"))
    with pytest.raises(InputError, match="a tenth of the free memory"):
        load_field(name, shape=2**18)


@pytest.mark.parametrize(
    ("data", "message"),
    [("air_temp", "Did you mean 'air_temperature'"), ("absent.npy", "no file"), ("a" * 999, "Unknown field")],
    ids=["misspelt", "absent", "long"],
)
def test_unknown_data_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        load_field(data)


@pytest.mark.parametrize("name", catalogue())
def test_the_catalogue_describes_its_fields(name):
    Path(name).mkdir()  # a results folder named after the field must not hide it
    entry, field = catalogue()[name], load_field(name)
    shape = re.search(r"\d[\d×,]{3,}", entry.description)[0].replace(",", "")
    assert (field.dtype, "×".join(map(str, field.values.shape))) == (entry.dtype, shape)
    assert ("fill" in entry.description) == (not field.is_valid(field.values).all())
    assert 0 < field.value_range < 100


@pytest.mark.parametrize("name", [*catalogue(), "whole numbers", "tenths"])
def test_float64_values_are_not_read_as_float32_unasked(name):
    values = load_field(name).values if name in catalogue() else np.arange(300) / (10 if name == "tenths" else 1)
    values.astype("<f8").tofile("a.dat")
    with pytest.raises(InputError, match=r"looks like float64.*'<f4'"):
        load_field("a.dat", shape=2 * values.size, dtype="float32")
    assert load_field("a.dat", shape=2 * values.size, dtype="<f4").values.size == 2 * values.size


def test_noise_and_interleaved_values_are_not_taken_for_float64():
    random = np.random.default_rng(0)
    noise = random.normal(size=2000)
    columns = [noise, 0 * noise, 1e20 * noise, 1e-20 * noise, random.lognormal(0, 8, 2000), np.arange(2000), 5 + noise]
    for first in columns:
        for second in columns:
            np.stack([first, second], axis=1).astype("<f4").tofile("a.f32")
            assert load_field("a.f32", shape=4000).values.size == 4000
