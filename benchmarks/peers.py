"""The tuned pipelines beside SZ3, on two workers beside one, and on growing fields.

    python benchmarks/peers.py [--detail] [--part speed|scaling|size] [FIELD ...]

Each FIELD joins the catalogue's. It is a raw file with its shape in its name, such as u_41x128x128.f32, or any other
file that the lab reads, with :VARIABLE after it where there are several. Exits with 1 if a target is missed or a tuned
pipeline breaks its bound.
"""

import argparse
import re
import statistics
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import xarray as xr

import szgen_lab as lab
from szgen_lab.comparison import rows
from szgen_lab.comparison.turns import free_cpus
from szgen_lab.fields import ErrorBound, Field, catalogue
from szgen_lab.fields.synthetic import smooth
from szgen_lab.hardware import this_machine
from szgen_lab.judge.build import Builder
from szgen_lab.judge.execution import Execution, started
from szgen_lab.judge.lock import device_lock
from szgen_lab.judge.verify import verify
from szgen_lab.judge.worker import Site, Worker
from szgen_lab.kernels import find_kernel, kernel_names
from szgen_lab.sandbox import find_sandbox
from szgen_lab.targets import Team, find_target
from szgen_lab.verdicts import Failure

RELS = (1e-2, 1e-3, 1e-4)
FIGURES = ("gb_per_s", "decompress_gb_per_s", "ratio")
# The least multiples of SZ3's figures.
TARGETS = {"szp": (20, 10, None), "szx": (12, 8, None), "sz": (5, 2, 0.85), "szi": (3, 1.5, 1)}
# SZp and SZx have no Python package. These are their authors' programs' ratios on air_temperature, at RELS.
ORIGINALS = {"szp": ("SZp", (6.7, 4.0, 2.8)), "szx": ("SZx", (2.9, 2.3, 1.8))}
LEAST_SPEEDUP = 1.7
MOST_MEMORY_PER_FIELD_BYTE = 6
# Small fields stay in the cache, so a linear code may still be somewhat slower for each value of a large one.
MOST_SLOWDOWN = 1.5
KNOWN_VARIABLES = {"pop.nc": "t"}


def table(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    line(*columns)
    print("|---" * len(columns) + "|")


def line(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def outcome(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def mean(values: xr.DataArray) -> float:
    """Geometric. NaN if any value is, so that a codec that failed somewhere meets no target."""
    return float(np.exp(np.log(values.values).mean()))


def extra_fields(arguments: Iterable[str]) -> Iterator[Field]:
    for argument in arguments:
        name, _, variable = (argument, "", "") if Path(argument).exists() else argument.partition(":")
        path = Path(name)
        if path.suffix in (".md", ".txt"):  # a folder's notes, caught by *
            continue
        shape = re.search(r"_(\d+(?:x\d+)*)\.f(?:32|64)$", path.name)
        yield lab.load_field(path, var=variable or KNOWN_VARIABLES.get(path.name), shape=shape and shape[1])


def speed(pipelines: list[str], fields: list[Field], timing_mib: int, detail: bool) -> Iterator[bool]:
    options = {"rel": RELS, "codecs": [*pipelines, "SZ3"], "timing_mib": timing_mib, "timing_s": 0.1}
    runs = [lab.compare(field, **options) for field in fields]
    figures = xr.concat([run[list(FIGURES)].reset_coords(drop=True) for run in runs], "field")
    over_sz3 = figures / figures.sel(codec="SZ3", drop=True)
    size = f"enlarged to {timing_mib} MiB" if timing_mib else "at their own size"
    title = f"One thread beside SZ3: geometric means over {len(fields)} fields, {size}, at rel 1e-2, 1e-3 and 1e-4"
    table(title, "Codec", "Compress", "Decompress", "Ratio", "GB/s", "Ratio itself", "Targets", "")
    for name in [*pipelines, "SZ3"]:
        multiples = [mean(over_sz3[figure].sel(codec=name)) for figure in FIGURES]
        own = [mean(figures[figure].sel(codec=name)) for figure in FIGURES]
        pairs = [pair for pair in zip(multiples, TARGETS.get(name, ()), strict=False) if pair[1]]
        yield (is_met := all(multiple >= least for multiple, least in pairs))
        targets = (", ".join(f"{least:g}×" for _, least in pairs), outcome(is_met) * bool(pairs))
        line(
            f"`{name}`",
            *(f"{one:.2f}×" for one in multiples),
            f"{own[0]:.2f} / {own[1]:.2f}",
            f"{own[2]:.2f}",
            *targets,
        )
    if detail:
        table("Compress / decompress / ratio, as multiples of SZ3's", "Field", "rel", *pipelines)
        for index, rel in ((index, rel) for index in range(len(fields)) for rel in RELS):
            cells = (over_sz3.isel(field=index).sel(codec=name, bound=rel).values() for name in pipelines)
            line(fields[index].name, f"{rel:g}", *(" / ".join(f"{one.item():.2f}" for one in cell) for cell in cells))
    for run in runs:
        for row in (row for row in rows(run) if row["status"] != "ok"):
            print(f"\n{row['codec']} on {run.attrs['data']} at {row['rel']:g}: {row['status']}. {row['reason']}")
            yield row["kind"] == "peer" and row["status"] == "bound_violated"


def originals(pipelines: list[str]) -> Iterator[bool]:
    if not (names := [name for name in pipelines if name in ORIGINALS]):
        return
    results = lab.compare("air_temperature", rel=RELS, codecs=names, timed=False)
    table(
        "Ratios on air_temperature, beside the originals' (measured once, not in this run)",
        "Codec",
        "Ours",
        "Theirs",
        "",
    )
    for name in names:
        (original, theirs), ours = ORIGINALS[name], results["ratio"].sel(codec=name)
        yield (is_met := mean(ours) >= statistics.geometric_mean(theirs))
        ratios = (" / ".join(f"{ratio:.2f}" for ratio in ours.values), f"{original}: {' / '.join(map(str, theirs))}")
        line(f"`{name}`", *ratios, outcome(is_met))


def scaling(pipelines: list[str]) -> Iterator[bool]:
    if free_cpus() < 2:
        print("\nTwo workers were not measured: there is one CPU.")
        return
    title = "Two workers over one, on air_temperature enlarged beyond the caches, at rel 1e-3"
    table(title, "Pipeline", "Target", "Compress", "Decompress", "`quantize`", f"{LEAST_SPEEDUP}×")
    # `quantize` runs at the speed of a copy, so its two workers show what the memory allows.
    ceiling = lab.scaling("tuned", "quantize", workers=2, timing_s=0.5).sel(workers=2, mode="strong", step="run")
    for name in pipelines:
        results = lab.scaling("tuned", name, workers=2, timing_s=1.5).sel(workers=2, mode="strong")
        for target in results["target"].values:
            pair, most = results.sel(target=target), ceiling.sel(target=target)
            is_held = (most["speedup"].item() < LEAST_SPEEDUP) & (pair["gb_per_s"] >= 0.9 * most["gb_per_s"].item())
            is_fast = pair["speedup"] >= LEAST_SPEEDUP
            yield (is_met := bool((is_fast | is_held).all()))
            speedups = (
                f"{one['speedup'].item():.2f}× ({one['gb_per_s'].item():.1f} GB/s)"
                for one in (pair.isel(step=0), pair.isel(step=1), most)
            )
            word = "held by memory" if is_met and not is_fast.all() else outcome(is_met)
            line(f"`{name}`", target, *speedups, word + f" {pair['reason'].values[0]}".rstrip())


def peak_bytes(worker: Worker) -> int:
    """The process's own high-water mark, which counts the field and the stream as well as its scratch."""
    (pid,) = worker.pids
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) * 1024


def size(pipelines: list[str], sides: list[int]) -> Iterator[bool]:
    title = "One thread on a synthetic float32 field (waves and noise), at rel 1e-3; best of three calls"
    table(title, "Pipeline", "Field", "Compress ns/value", "Decompress ns/value", "Peak memory / field", "")
    site, previous = Site(find_sandbox(), lab.Progress(), 10), {}
    for side in sides:
        field = Field("synthetic", smooth(np.random.default_rng(0), (side, side, side)).astype(np.float32))
        for kernel in map(find_kernel, pipelines):
            problem = kernel.oracle.problem(field, ErrorBound(1e-3).absolute_for(field))
            builder = Builder(kernel, field.dtype, site.sandbox, site.progress)
            program = builder.build_cached("tuned", kernel.tuned("openmp"), find_target("openmp"))
            execution = Execution(kernel, field.dtype, [problem])
            with (
                device_lock("cpu", exclusive=True, progress=site.progress, fraction=0),
                started(site, program, Team(), field.values.nbytes) as workers,
            ):
                outcomes = [execution.run(workers) for _ in range(3)]
                memory = max(map(peak_bytes, workers)) / field.values.nbytes
            verify(kernel, problem, [problem], outcomes[-1])
            times_ns = np.min([[call.span_s for call in one.calls] for one in outcomes], axis=0) * 1e9 / side**3
            is_linear = (times_ns <= MOST_SLOWDOWN * previous.get(kernel.name, times_ns)).all()
            previous[kernel.name] = times_ns
            yield (is_met := is_linear and memory < MOST_MEMORY_PER_FIELD_BYTE)
            line(f"`{kernel.name}`", f"{side}³", *(f"{ns:.2f}" for ns in times_ns), f"{memory:.2f}×", outcome(is_met))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("fields", nargs="*", metavar="FIELD")
    parser.add_argument("--part", action="append", choices=("speed", "scaling", "size"), help="default: all")
    parser.add_argument("--codec", action="append", choices=TARGETS, help="default: all")
    parser.add_argument("--detail", action="store_true", help="also print each field at each bound")
    parser.add_argument("--timing-mib", type=int, action="append", help="0 is the fields' own size; default: 32 and 0")
    parser.add_argument("--side", type=int, action="append", help="default: 128, 256 and 512")
    arguments = parser.parse_args()
    parts, wanted = arguments.part or ("speed", "scaling", "size"), arguments.codec or list(TARGETS)
    pipelines = [name for name in wanted if name in kernel_names()]
    fields = [*(entry.load() for entry in catalogue().values()), *extra_fields(arguments.fields)]
    print(f"Measured on {this_machine()}.")
    checks = [pipelines == wanted]
    if not all(checks):
        print(f"MISSED: there is no {' and no '.join(name for name in wanted if name not in pipelines)}.")
    if "speed" in parts:
        for timing_mib in arguments.timing_mib or (32, 0):
            checks += speed(pipelines, fields, timing_mib, arguments.detail)
        checks += originals(pipelines)
    if "scaling" in parts:
        checks += scaling(pipelines)
    if "size" in parts:
        checks += size(pipelines, arguments.side or [128, 256, 512])
    return int(not all(checks))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except lab.InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except (Failure, lab.Unavailable) as failure:
        sys.exit(f"MISSED: {failure}")
