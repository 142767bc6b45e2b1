"""What this machine is, for timing, for the record and for prompts."""

import functools
import os
import platform
from dataclasses import dataclass
from pathlib import Path

# The instruction sets that decide whether a source builds and runs.
_FEATURES = ("sse4_2", "avx", "avx2", "fma", "bmi2", "avx512f", "avx512bw", "avx512dq", "avx512vl", "asimd", "sve")


@dataclass(frozen=True)
class Machine:
    cpu: str
    architecture: str
    cpus: int
    features: tuple[str, ...]
    cache_bytes: tuple[int, ...]
    """One core's view of the data caches, innermost first."""
    system: str

    def __str__(self) -> str:
        return f"{self.cpu}, {self.cpus} CPUs"


@functools.cache
def cpu_info() -> dict[str, str]:
    path = Path("/proc/cpuinfo")
    first_cpu = path.read_text().split("\n\n")[0] if path.exists() else ""
    return {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in first_cpu.splitlines())}


def usable_cpus() -> list[int]:
    """The CPUs that this process may use, distinct cores before their hardware threads."""
    if not hasattr(os, "sched_getaffinity"):
        return list(range(os.cpu_count() or 1))

    def shares_a_core_with_an_earlier_cpu(cpu: int) -> bool:
        siblings = Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
        return siblings.exists() and int(siblings.read_text().replace("-", ",").split(",")[0]) != cpu

    return sorted(sorted(os.sched_getaffinity(0)), key=shares_a_core_with_an_earlier_cpu)


def available_memory_bytes() -> int | None:
    path = Path("/proc/meminfo")
    if not path.exists():
        return None
    return int(path.read_text().split("MemAvailable:")[1].split()[0]) * 1024


def this_machine() -> Machine:
    info = cpu_info()
    flags = info.get("flags", info.get("Features", "")).split()
    caches = [
        int(size.read_text().strip().removesuffix("K")) * 1024
        for size in sorted(Path("/sys/devices/system/cpu/cpu0/cache").glob("index*/size"))
        if size.with_name("type").read_text().strip() != "Instruction"
    ]
    return Machine(
        cpu=info.get("model name") or platform.machine(),
        architecture=platform.machine(),
        cpus=len(usable_cpus()),
        features=tuple(feature for feature in _FEATURES if feature in flags),
        cache_bytes=tuple(caches),
        system=platform.system(),
    )
