"""What judging costs, and whether its speedups repeat.

    python benchmarks/judging.py

Exits with 1 if a target is missed.
"""

import contextlib
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from szgen_lab.hardware import this_machine
from szgen_lab.kernels import find_kernel

SZGEN = Path(sys.executable).with_name("szgen")
PRAGMAS = {
    "quantize": "parallel for",
    "lorenzo": "parallel for",
    "histogram": "parallel for reduction(+ : counts[:bins])",
}


def plain_source(kernel: str) -> str:
    """The reference with one pragma before its outer loop over the data: what a first attempt looks like."""
    return (
        find_kernel(kernel).reference().replace("    for (int64_t", f"#pragma omp {PRAGMAS[kernel]}\nfor (int64_t", 1)
    )


def timed(*arguments: str) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run([SZGEN, *arguments], stdout=subprocess.PIPE, check=True, text=True).stdout
    return time.perf_counter() - start, output


def tree_bytes(pid: int) -> int:
    """Proportional set sizes, so that a buffer shared by the judge and a worker counts once."""
    total = 0
    with contextlib.suppress(OSError):
        total += sum(
            int(kib) << 10 for kib in re.findall(r"Pss: +(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_text())[:1]
        )
        for task in Path(f"/proc/{pid}/task").iterdir():
            total += sum(tree_bytes(int(child)) for child in (task / "children").read_text().split())
    return total


def peak_bytes(*arguments: str) -> int:
    """In a run of its own, since sampling slows the judge."""
    peak = 0
    with subprocess.Popen([SZGEN, *arguments], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, tree_bytes(process.pid))
            time.sleep(0.05)
    return peak


def main() -> int:
    help_s = statistics.median(timed("--help")[0] for _ in range(10))
    print(f"Measured on {this_machine()}; medians of ten runs.\n\n`szgen --help`: {help_s:.2f} s (target 0.4 s)\n")
    print("| Plain OpenMP | Time | Memory | Speedups, about their median | Called noisy | Off by over 5% unflagged |")
    print("|---|---|---|---|---|---|")
    missed = help_s >= 0.4
    for kernel in PRAGMAS:
        with tempfile.NamedTemporaryFile("w", suffix=".c") as source:
            print(plain_source(kernel), file=source, flush=True)
            command = ("check", source.name, "--kernel", kernel, "--json")
            memory = peak_bytes(*command)  # also warms the caches
            times, outputs = zip(*(timed(*command) for _ in range(10)), strict=True)
        results = [json.loads(output) for output in outputs]
        middle = statistics.median(result["speedup"] for result in results)
        offsets = [result["speedup"] / middle - 1 for result in results]
        unflagged = sum(abs(off) > 0.05 and not result["noisy"] for off, result in zip(offsets, results, strict=True))
        elapsed_s, noisy = statistics.median(times), sum(result["noisy"] for result in results)
        print(
            f"| `{kernel}` | {elapsed_s:.1f} s | {memory / 2**30:.2f} GiB | {min(offsets):+.0%} to {max(offsets):+.0%} "
            f"| {noisy} of 10 | {unflagged} |",
            flush=True,
        )
        missed |= elapsed_s > 5 or memory >= 2 << 30 or unflagged > 0
    print("\nA target was MISSED." if missed else "\nAll targets are met.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
