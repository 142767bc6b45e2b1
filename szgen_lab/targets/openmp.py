"""Threads on one CPU node."""

from szgen_lab.errors import InputError
from szgen_lab.hardware import usable_cpus
from szgen_lab.sandbox import find_compiler
from szgen_lab.targets.target import MAX_WORKERS, Target, Team, Toolchain


class OpenMP(Target):
    name = "openmp"
    title = "OpenMP"

    def toolchain(self) -> Toolchain:
        return Toolchain(find_compiler().version)

    def timed_team(self, ranks: int | None, threads: int | None) -> Team:
        if ranks not in (None, 1):
            raise InputError("The openmp target has one rank. Use --threads, or --target mpi.")
        return Team(threads=threads or min(len(usable_cpus()), MAX_WORKERS))

    def case_teams(self) -> list[Team]:
        return [Team(threads=count) for count in (1, 2, 3, 7)]


TARGET = OpenMP()
