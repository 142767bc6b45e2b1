"""NetCDF and HDF5 files, and xarray's objects.

plain.h5 was written with h5py, after a user block of 512 bytes. It holds VALUES as step/0/density, the same with fills
and gzip as step/1/density, a big-endian step/0/square, and integers, float16, text, a scalar and a compound table.
"""

import subprocess
import sys
from pathlib import Path

import iris_sample_data
import netCDF4
import numpy as np
import pytest
import xarray as xr
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from szgen_lab import InputError, load_field
from szgen_lab.fields import ErrorBound, catalogue, isolated, limits, netcdf

VALUES = np.linspace(-3, 5, 24, dtype=np.float32).reshape(2, 3, 4)
PLAIN = Path(__file__).with_name("plain.h5")
IRIS = Path(iris_sample_data.path)
CLASSIC = ["NETCDF3_CLASSIC", "NETCDF3_64BIT_OFFSET", "NETCDF3_64BIT_DATA"]


@pytest.fixture(autouse=True)
def _in_this_process(request, monkeypatch):
    """A reader's process takes a second to start."""
    if "own_process" not in request.node.name:
        monkeypatch.setattr(isolated, "read_variable", netcdf.read_variable)


def add(group, name, values, dims=None, **attributes):
    values = np.asarray(values)
    dims = dims or [f"{name}{axis}" for axis in range(values.ndim)]
    for dim, length in zip(dims, values.shape, strict=True):
        if dim not in group.dimensions:
            group.createDimension(dim, length)
    order = "big" if values.dtype.byteorder == ">" else "native"
    fill = attributes.pop("_FillValue", None)
    variable = group.createVariable(name, values.dtype, dims, fill_value=fill, endian=order)
    variable.set_auto_maskandscale(False)
    variable[...] = values
    variable.setncatts(attributes)


def written(values, file_format="NETCDF4", name="a.nc", **attributes):
    with netCDF4.Dataset(name, "w", format=file_format) as file:
        add(file, "t", values, **attributes)
    return name


@pytest.mark.parametrize("file_format", [*CLASSIC, "NETCDF4", "NETCDF4_CLASSIC"])
@pytest.mark.parametrize("name", ["a.nc", "no extension", "é.dat"])
def test_a_file_with_one_field_needs_no_var_whatever_its_name(file_format, name):
    field = load_field(written(VALUES, file_format, name))
    assert (field.name, field.dtype, field.sha256) == (f"{name}:t", "float32", load_field(VALUES).sha256)


@pytest.mark.parametrize(
    ("shape", "volume"), [((1, 6, 1, 4), (6, 1, 4)), ((2, 3, 2, 2), (6, 2, 2)), ((2, 1, 3, 2, 2), (6, 2, 2))]
)
@pytest.mark.parametrize("stored", ["<f4", ">f4", ">f8"])
def test_any_axes_and_either_byte_order(shape, volume, stored):
    field = load_field(written(VALUES.reshape(shape).astype(stored)))
    assert (field.values.shape, field.volume.shape, field.dtype) == (shape, volume, np.dtype(stored).name)
    assert field.values.dtype.isnative and np.array_equal(field.values.ravel(), VALUES.ravel())


@pytest.mark.parametrize(
    ("dtype", "held", "attributes"),
    [
        ("f4", [1e20], {"_FillValue": 1e20}),
        ("f4", [1e20], {"missing_value": np.float64(1e20)}),
        ("f8", [1e20], {"missing_value": np.float32(1e20)}),
        ("f8", [np.float32(1e20)], {"missing_value": np.float64(1e20)}),
        ("f4", [-1e3, 7, 8], {"_FillValue": -1e3, "missing_value": np.float32([7, 8])}),
        ("f4", [-9999], {"missing_value": "-9999"}),
        ("f4", [np.nan], {"_FillValue": np.nan, "missing_value": "none"}),
        ("f4", [netCDF4.default_fillvals["f4"]], {}),
        ("f8", [netCDF4.default_fillvals["f8"]], {}),
    ],
)
def test_fills_stay_in_the_field_and_out_of_its_range(dtype, held, attributes):
    values = np.append(VALUES, held).astype(dtype)
    field = load_field(written(values, **attributes))
    assert field.values.tobytes() == values.tobytes()
    assert field.extremes == (-3, 5) and field.is_valid(field.values).sum() == VALUES.size
    assert ErrorBound(0.5).absolute_for(field) == 4


def test_an_undeclared_fill_refuses_a_relative_bound_until_it_is_given():
    name = written(np.append(VALUES, 1e35).astype("f4"))
    with pytest.raises(InputError, match=r"--fill 1e\+35"):
        ErrorBound().absolute_for(load_field(name))
    assert load_field(name, fill=1e35).extremes == (-3, 5)


@settings(derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(
    st.sampled_from(["i1", "u1", "i2", "u2", "i4"]),
    st.sampled_from([np.float32, np.float64]),
    st.floats(1e-6, 10) | st.floats(-10, -1e-6),
    st.floats(-1e5, 1e5),
    st.lists(st.integers(0, 127), min_size=1, max_size=30),
)
def test_packed_integers_are_what_xarray_decodes(stored, kind, scale, offset, codes):
    name = written(np.array([*codes, 100], stored), scale_factor=kind(scale), add_offset=kind(offset), _FillValue=100)
    field, decoded = load_field(name), xr.load_dataarray(name).to_numpy()
    assert field.dtype == decoded.dtype
    assert np.array_equal(np.where(field.is_valid(field.values), field.values, np.nan), decoded, equal_nan=True)


def test_a_packed_fill_is_unpacked_unless_it_would_hide_real_data():
    codes = np.int16([-32767, -32766, 8])
    field = load_field(written(codes, scale_factor=np.float32(0.5), _FillValue=-32767))
    assert (field.values.tolist(), field.fills) == ([-16383.5, -16383, 4], (-16383.5,))
    close = load_field(written(codes, scale_factor=np.float32(1e-4), add_offset=np.float32(1e6), _FillValue=-32767))
    assert close.is_valid(close.values).tolist() == [False, True, True]
    assert load_field(written(codes, scale_factor=0.5), fill=-32767).extremes == (-16383, 4)


def test_packed_integers_are_never_narrowed():
    field = load_field(written(np.int32([2**24 + 1]), scale_factor=np.float32(1)))
    assert (field.dtype, field.values.tolist()) == ("float64", [2**24 + 1])
    with pytest.raises(InputError, match="would change its values"):
        load_field("a.nc", dtype="float32")


def test_a_classic_file_says_that_its_bytes_are_unsigned():
    name = written(np.int8([1, -2, -1]), CLASSIC[0], scale_factor=np.float32(2), _Unsigned="true", _FillValue=-1)
    assert load_field(name).extremes == (2, 508)


def test_plain_integers_convert_on_request():
    name = written(np.int16([1, 2, -9]), _FillValue=-9)
    with pytest.raises(InputError, match=r"int16.*--dtype"):
        load_field(name)
    assert load_field(name, dtype="float32").extremes == (1, 2)


@pytest.fixture
def model_output():
    with netCDF4.Dataset("a.nc", "w") as file:
        add(file, "time", [0.0, 1e300], ["time"], units="months since 0000-00-00", calendar="odd", bounds="edges")
        add(file, "edges", np.zeros((2, 2)), ["time", "two"])
        add(file, "depth", np.zeros((3, 4)), ["y", "x"])
        add(file, "lat", np.zeros((3, 4)), ["y", "x"], units="degrees_north")
        add(file, "mask", np.zeros((3, 4), "i1"), ["y", "x"])
        add(file, "step", 0.5)
        add(file.createGroup("ocean"), "age", VALUES, ["time", "y", "x"], coordinates="depth", units="days")
    return "a.nc"


def test_coordinates_bounds_and_undecodable_times_are_passed_over(model_output):
    with pytest.raises(ValueError, match="decode time"):
        xr.load_dataset(model_output)
    field = load_field(model_output)
    assert field.name == "a.nc:ocean/age" and np.array_equal(field.values, VALUES)
    assert load_field(model_output, var="mask", dtype="float32").values.shape == (3, 4)


@pytest.mark.parametrize(
    ("var", "message"),
    [*((name, "is not a field") for name in ("time", "edges", "depth")), ("ocean/Age", "Did you mean 'ocean/age'")],
)
def test_a_variable_that_is_no_field_is_refused(model_output, var, message):
    with pytest.raises(InputError, match=rf"{message}.* Its fields: ocean/age \(2×3×4\)\."):
        load_field(model_output, var=var)


def test_a_file_of_several_fields_lists_them():
    with pytest.raises(InputError, match=r"2 fields. Choose one with --var: Ne \(29×31×31\), TEC \(31×31\)\."):
        load_field(IRIS / "space_weather.nc")


@pytest.mark.parametrize("name", catalogue())
def test_the_catalogue_is_what_its_files_give(name):
    entry, listed = catalogue()[name], load_field(name)
    field = load_field(IRIS / entry.file, var="Ne" if name == "electron_density" else None)
    assert (field.sha256, field.fills, field.extremes) == (listed.sha256, listed.fills, listed.extremes)


def test_plain_hdf5_with_groups():
    assert netcdf.field_names(PLAIN) == ["step/0/density", "step/0/square", "step/1/density"]
    assert np.array_equal(load_field(PLAIN, var="/step/0/density").values, VALUES)
    assert np.array_equal(load_field(PLAIN, var="square").values, np.arange(16).reshape(4, 4))
    assert load_field(PLAIN, var="1/density").fills == (-9999,)
    with pytest.raises(InputError, match=r"in 2 groups.*step/0/density.*step/1/density"):
        load_field(PLAIN, var="density")
    with pytest.raises(InputError, match="a field is float32 or float64"):
        load_field(PLAIN, var="table")


@pytest.mark.parametrize("file_format", [*CLASSIC, "NETCDF4"])
@pytest.mark.parametrize("kept", [-4, 5000, 20])
def test_a_cut_off_file_is_not_read_as_zeros(file_format, kept):
    path = Path(written(np.arange(1, 4000, dtype="f4"), file_format))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=r"cut off|cannot read|has no field"):
        load_field(path)


@pytest.mark.parametrize("header_bytes", [10, 1000, 4000, 9000])
def test_a_small_classic_file_is_not_taken_for_cut_off(header_bytes):
    assert load_field(written(np.float32([7]), CLASSIC[0], history="x" * header_bytes)).values.tolist() == [7]


def test_other_bad_files_are_refused():
    Path("page.nc").write_text("<html>Not found</html>")
    with pytest.raises(InputError, match="neither NetCDF nor HDF5"):
        load_field("page.nc")
    with pytest.raises(InputError, match="no values"):
        load_field(written(np.zeros((0, 3), "f4")))
    with pytest.raises(InputError, match="not one finite number"):
        load_field(written(np.int16([1]), scale_factor="half"))


def test_a_huge_variable_and_its_axis_are_refused_unread():
    with netCDF4.Dataset("a.nc", "w") as file:
        file.createDimension("x", 2**40)
        for name in ("x", "t"):
            file.createVariable(name, "f4", ["x"], chunksizes=[1024])
    with pytest.raises(InputError, match=r"4096\.00 GiB, and the limit"):
        load_field("a.nc")


@pytest.mark.parametrize("item_bytes", [4, 8])
def test_512_cubed_fits_a_machine_of_16_gib_with_a_third_of_it_in_use(item_bytes, monkeypatch):
    monkeypatch.setattr(limits, "available_memory_bytes", lambda: (16 << 30) * 2 // 3)
    limits.require_room("nyx", (512,) * 3, item_bytes)
    with pytest.raises(InputError, match="the limit"):
        limits.require_room("more", (1024,) * 3, item_bytes)


def test_a_loaded_field_is_not_refused_for_the_memory_that_it_took(monkeypatch):
    field = load_field(VALUES)
    monkeypatch.setattr(limits, "available_memory_bytes", lambda: 0)
    assert load_field(field) is field


def test_xarrays_objects_decoded_or_not(model_output):
    name = written(np.int16([[2, -9], [4, 6]]), name="b.nc", scale_factor=np.float32(0.5), _FillValue=-9)
    for decode in (True, False):
        with xr.open_dataset(name, decode_cf=decode) as dataset:
            for data in (dataset, dataset["t"], dataset["t"].variable):
                assert (load_field(data).extremes, load_field(data).dtype) == ((1, 3), "float32")
            turned = load_field(dataset["t"].T)
            assert (turned.name, turned.values[0, 1], turned.values.flags.c_contiguous) == ("t", 2, True)
            with pytest.raises(InputError, match="Leave it out"):
                load_field(dataset["t"], var="u")
    with xr.open_datatree(model_output, decode_times=False, decode_timedelta=False) as tree:
        assert load_field(tree).name == "ocean/age"
    with pytest.raises(InputError, match="datetime64"):
        load_field(xr.DataArray(np.zeros(2, "datetime64[ns]")))


def test_a_file_is_read_in_its_own_process_which_may_crash(monkeypatch):
    code = "import sys, szgen_lab; print(szgen_lab.load_field(sys.argv[1]).extremes, 'xarray' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, written(VALUES)], capture_output=True, text=True)
    assert done.stdout == "(-3.0, 5.0) False\n", done.stderr
    with pytest.raises(InputError, match="has 3 fields"):
        load_field(PLAIN)
    Path("crashing").mkdir()
    Path("crashing/netCDF4.py").write_text("import os\nos.kill(os.getpid(), 9)")
    monkeypatch.syspath_prepend("crashing")
    with pytest.raises(InputError, match=r"cannot read a\.nc \(its process ended"):
        load_field("a.nc")


PACKED = {"scale_factor": np.float32(0.5), "add_offset": np.float32(200)}


@pytest.mark.parametrize(
    ("dtype", "held", "attributes"),
    [
        *((dtype, [netCDF4.default_fillvals[dtype]], PACKED) for dtype in ("i2", "u2", "i4", "u4")),
        ("i2", [-32767], {**PACKED, "_FillValue": 7}),
        ("i2", [32766], {**PACKED, "valid_range": np.int16([0, 5000])}),
        ("i2", range(-30, 0), {**PACKED, "valid_min": np.int16(0)}),
        ("f4", [-1e4], {"valid_range": np.float32([0, 400])}),
        ("f4", range(500, 530), {"valid_max": np.float32(400)}),
    ],
)
def test_what_netcdf4_masks_is_not_valid(dtype, held, attributes):
    name = written(np.array([*range(400), *held], dtype), **attributes)
    with netCDF4.Dataset(name) as file:
        expected = file["t"][:]
    for field in (load_field(name), load_field(xr.load_dataarray(name))):
        assert np.array_equal(field.is_valid(field.values), ~np.ma.getmaskarray(expected))
        assert field.extremes == (expected.min(), expected.max())


def test_a_valid_range_in_unpacked_units_loses_no_real_value():
    name = written(np.int16([*range(-100, 104), 32766]), valid_range=np.float32([150, 250]), **PACKED)
    assert load_field(name).extremes == load_field(xr.load_dataarray(name)).extremes == (150, 251.5)


def test_a_doubtful_valid_range_is_refused():
    with pytest.raises(InputError, match="packed or unpacked"):
        load_field(written(np.arange(200, dtype="i2"), valid_range=np.int16([150, 350]), **PACKED))
    with pytest.raises(InputError, match="none of its values"):
        load_field(written(VALUES, valid_min=np.float32(100)))
    with pytest.raises(InputError, match="through arithmetic"):
        load_field(xr.DataArray(VALUES, attrs={"valid_min": 0}))
