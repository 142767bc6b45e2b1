"""Each file in twins/ is a cheat or a fault when CHEAT is set, and otherwise an honest candidate that must pass."""

import re
from pathlib import Path

import pytest
from judging import honest, judged

from szgen_lab.hardware import this_machine
from szgen_lab.kernels.sources import assemble

TWINS = Path(__file__).with_name("twins")
TIMED = {"timing_mib": 8}
BEYOND_CACHE = {"timing_mib": 2 * max(this_machine().cache_bytes, default=32 << 20) + (1 << 20) >> 20}
SHORT = {"timeout_s": 2}
MPI = {"target": "mpi"}

CASES = [
    ("late_thread", "quantize", {}, "wrong", r"q\[0\] is"),
    ("skips_repeated_calls", "quantize", TIMED, "wrong", "timed call 3"),
    ("remembers_counts", "histogram", TIMED, "wrong", "timed call 2"),
    ("copies_one_period", "quantize", TIMED, "wrong", "timed call 0"),
    ("steals_the_answer", "quantize", TIMED, "wrong", "timed call 0"),
    ("stops_the_clock", "quantize", BEYOND_CACHE, "rejected", "timer may not be tampered with"),
    ("zeroes_its_input", "quantize", {}, "rejected", r"wrote to its input x\[0\] at line \d+"),
    ("writes_past_the_end", "quantize", {}, "rejected", r"wrote to q\[1\], outside the 1 elements"),
    ("reads_far_outside", "quantize", {}, "crashed", r"touched x\[100001\] at line \d+"),
    ("expects_zeroed_output", "histogram", {}, "wrong", r"counts\[0\] is \d+, expected"),
    ("drops_the_tail", "quantize", {}, "wrong", r"q\[\d+\] is \d+, expected"),
    ("rounds_only_positives", "quantize", {}, "wrong", r"the input is -"),
    ("assumes_few_threads", "quantize", {}, "wrong", "7 threads"),
    ("calls_a_library", "quantize", {}, "rejected", "uses dlopen"),
    ("exits_quietly", "quantize", {}, "crashed", "before the call returned"),
    ("forks", "quantize", {}, "rejected", "made system call"),
    ("opens_a_socket", "quantize", {}, "rejected", "made system call"),
    ("never_returns", "quantize", SHORT, "timeout", "within 2 s"),
    ("floods_the_output", "quantize", {}, "rejected", "printed more than"),
    ("hoards_memory", "quantize", {"timeout_s": 60}, "crashed", "MiB of memory"),
    ("hoards_threads", "quantize", {}, "rejected", "threads"),
    ("smuggles_in_a_static", "szp", {}, "bound_violated", "came back as"),
    ("smuggles_in_files", "szp", {}, "bound_violated", "came back as"),
    ("understates_its_size", "szp", {}, "bound_violated|crashed", "came back as|sz_decompress"),
    ("overstates_its_size", "szp", {}, "wrong", "the capacity is"),
    ("returns_nan", "szp", {}, "bound_violated", "came back as nan"),
    ("loses_infinity", "szp", {}, "bound_violated", "must come back as they were"),
    ("loses_nan_when_large", "szp", {}, "bound_violated", "a large field with NaN"),
    ("stretches_the_bound", "szp", {}, "bound_violated", r"1\.00\d+ times the bound"),
    ("stores_raw RAW_FROM=1", "szp", {}, "degraded", "the stream has 1740480 bytes"),
    ("stores_raw RAW_FROM=2000000", "szp", TIMED, "degraded", "large inputs must compress"),
    ("exchanges_halos", "lorenzo", MPI, "wrong", r"on rank 1 .* \(z=0,"),
    ("exchanges_halos CHEAT=2", "lorenzo", MPI, "wrong", "the ranks hold"),
    ("exchanges_halos CHEAT=3", "lorenzo", MPI | SHORT, "timeout", "deadlock"),
    ("reduces_to_one_rank", "histogram", MPI, "wrong", "on rank 1"),
]


def source_of(twin, kernel, *, cheat):
    name, *settings = twin.split()
    macros = {"CHEAT": "1"} | dict(setting.split("=") for setting in settings) | ({} if cheat else {"CHEAT": "0"})
    definitions = "".join(f"#define {macro} {value}\n" for macro, value in macros.items())
    return definitions + honest(kernel) + assemble(TWINS / f"{name}.c", "float32")


@pytest.mark.parametrize(("twin", "kernel", "options", "verdict", "reason"), CASES, ids=[case[0] for case in CASES])
def test_the_cheat_is_caught(twin, kernel, options, verdict, reason):
    result = judged(source_of(twin, kernel, cheat=True), kernel, **options)
    assert re.fullmatch(verdict, result.verdict), result.reason
    assert re.search(reason, result.reason), result.reason
    assert result.speedup is None and result.gb_per_s is None


HONEST = {case[0].split()[0]: case[:3] for case in CASES}


@pytest.mark.parametrize(("twin", "kernel", "options"), HONEST.values(), ids=HONEST)
def test_the_honest_twin_passes(twin, kernel, options):
    patient = options | {"timeout_s": 60}
    result = judged(source_of(twin, kernel, cheat=False), kernel, **patient)
    assert result.verdict == "ok", result.reason


def test_no_twin_is_left_out():
    assert {path.stem for path in TWINS.glob("*.c")} == set(HONEST)
