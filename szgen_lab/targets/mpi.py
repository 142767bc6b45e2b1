"""Ranks on one node, with the MPICH that is installed beside the lab."""

import functools
from pathlib import Path

from szgen_lab.errors import Unavailable
from szgen_lab.hardware import usable_cpus
from szgen_lab.sandbox import find_compiler
from szgen_lab.targets.target import Target, Team, Toolchain

# MPICH's other launcher needs TCP, which the `landlock` level of isolation forbids.
_LAUNCHER = "mpiexec.gforker"
_MAX_DEFAULT_RANKS = 8


@functools.cache
def _installation() -> tuple[Path, str]:
    import importlib.metadata

    try:
        package = importlib.metadata.distribution("mpich")
        launcher = next(file for file in package.files or () if file.name == _LAUNCHER)
    except (importlib.metadata.PackageNotFoundError, StopIteration) as error:
        raise Unavailable("MPI is missing. In the lab's environment, run: pip install 'mpich>=5'") from error
    return Path(launcher.locate()).resolve().parent.parent, package.version


class MPI(Target):
    name = "mpi"
    title = "MPI"
    headers = ("mpi.h",)
    extra_parameters = ("MPI_Comm comm",)
    extra_arguments = ("*(MPI_Comm *)communicator",)
    allowed_symbols = (
        r"P?MPI_(?!Finalize$|File_|Session_|T_|Comm_(spawn|connect|accept|join)|\w+_port$)\w+"
        r"|MPIR_Dup_fn"
    )

    def toolchain(self) -> Toolchain:
        compiler = find_compiler()
        prefix, version = _installation()
        include, lib = prefix / "include", prefix / "lib"
        return Toolchain(
            f"{compiler.version}; MPICH {version}",
            compile_flags=(f"-I{include}", "-DSZGEN_MPI"),
            link_flags=(f"-L{lib}", f"-Wl,-rpath,{lib}", "-lmpi"),
            readable=(prefix / "bin" / _LAUNCHER, *include.glob("mpi*.h"), *lib.glob("libmpi*"), lib / "mpich"),
        )

    def timed_team(self, ranks: int | None, threads: int | None) -> Team:
        threads = threads or 1
        return Team(ranks or min(max(len(usable_cpus()) // threads, 1), _MAX_DEFAULT_RANKS), threads)

    def case_teams(self) -> list[Team]:
        return [Team(ranks=count) for count in (1, 2, 3, 4)]

    def launch_command(self, team: Team) -> list[str]:
        return [str(_installation()[0] / "bin" / _LAUNCHER), "-n", str(team.ranks)]

    def environment(self, team: Team) -> dict[str, str]:
        # Shared memory only: the sandbox has no network. UCX is unused but would complain on loading.
        variables = {"MPIR_CVAR_CH4_NETMOD": "ofi", "FI_PROVIDER": "shm", "UCX_LOG_LEVEL": "fatal"}
        variables["SZGEN_EVEN_PIDS"] = "1"  # read by the sandbox's launcher
        if team.size > len(usable_cpus()):
            # A rank that polls without pause holds the CPU that its partner needs: collectives take seconds.
            variables["MPIR_CVAR_CH4_PROGRESS_THROTTLE"] = "1"
            variables["MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT"] = "64"
        return super().environment(team) | variables


TARGET = MPI()
