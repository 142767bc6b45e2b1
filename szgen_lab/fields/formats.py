"""Tells a file's format from its first bytes, without loading xarray."""

from pathlib import Path

from szgen_lab.errors import InputError

_CLASSIC_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_SUFFIXES = (".nc", ".nc3", ".nc4", ".cdf", ".netcdf", ".h5", ".hdf5", ".hdf", ".he5")


def has_variables(path: Path) -> bool:
    """Whether it is NetCDF or HDF5. A file that is only named so is refused, or it would be read as raw values."""
    with path.open("rb") as file:
        if file.read(4) in _CLASSIC_SIGNATURES:
            return True
        # HDF5 may follow a user block, whose size is a power of two from 512 on.
        for offset in (0, *(1 << power for power in range(9, path.stat().st_size.bit_length()))):
            file.seek(offset)
            if file.read(8) == _HDF5_SIGNATURE:
                return True
    if path.suffix.lower() in _SUFFIXES:
        raise InputError(f"{path.name} is neither NetCDF nor HDF5, whatever its name says. (HDF4 is not read.)")
    return False


def unreadable(path: Path, cause: object) -> InputError:
    return InputError(
        f"The NetCDF library cannot read {path.name} ({cause}). The file is damaged, is being written, or uses a part "
        "of HDF5 that the library lacks. If h5py reads it, pass that array or save it as .npy."
    )
