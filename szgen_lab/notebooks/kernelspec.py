"""Makes `python3` mean this environment's Python."""

from jupyter_client.kernelspec import KernelSpecManager


class ThisEnvironment(KernelSpecManager):
    """With no folders to search, Jupyter falls back on `sys.executable` and no stray kernelspec can win."""

    def _kernel_dirs_default(self) -> list[str]:
        return []
