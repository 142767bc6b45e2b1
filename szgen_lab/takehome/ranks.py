"""The processes that make a call together: one, or those of an mpi4py communicator."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar

from szgen_lab.errors import InputError, Unavailable
from szgen_lab.takehome.library import Library

Value = TypeVar("Value")


class Alone:
    rank, size = 0, 1
    address: int | None = None

    def gather(self, value: Value) -> list[Value]:
        return [value]

    def together(self, step: Callable[[], Value]) -> Value:
        return step()

    def require_same_mpi(self, library: Library) -> None:
        pass


class Ranks(Alone):
    def __init__(self, comm: Any) -> None:
        from mpi4py import MPI

        if not isinstance(comm, MPI.Intracomm) or comm == MPI.COMM_NULL:
            raise InputError(f"MPI code needs an mpi4py communicator, such as comm=MPI.COMM_WORLD, not {comm!r}.")
        self._comm, self._mpi4py = comm, ctypes.CDLL(MPI.__file__)
        self.rank, self.size, self.address = comm.Get_rank(), comm.Get_size(), MPI._addressof(comm)

    def gather(self, value: Value) -> list[Value]:
        return list(self._comm.allgather(value))

    def together(self, step: Callable[[], Value]) -> Value:
        """If `step` fails on one rank, all raise: the others would wait for it in the kernel for ever."""
        try:
            value = step()
        except Exception as error:
            self.gather((isinstance(error, Unavailable), str(error)))
            raise
        outcomes: list[tuple[bool, str] | None] = self.gather(None)
        for rank, failure in enumerate(outcomes):
            if failure:
                raise (Unavailable if failure[0] else InputError)(f"On rank {rank}: {failure[1]}")
        return value

    def require_same_mpi(self, library: Library) -> None:
        """A communicator of one MPI library means nothing to another."""
        if not hasattr(library.handle, "MPI_Comm_rank"):
            return
        theirs, ours = (ctypes.cast(one.MPI_Comm_rank, ctypes.c_void_p).value for one in (self._mpi4py, library.handle))
        if theirs != ours:
            raise Unavailable(
                "mpi4py runs on another MPI than the lab's MPICH. Use the mpi4py wheel with the mpich wheel, "
                "or export the source and build it with your own mpicc."
            )
