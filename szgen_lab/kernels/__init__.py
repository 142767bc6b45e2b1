"""What to compute. Each kernel is a folder: declaration, specification, oracle, reference and tuned sources."""

from szgen_lab.kernels.kernel import DEFAULT_KERNEL, Kernel, find_kernel, kernel_names
from szgen_lab.kernels.problem import Problem, Variation
from szgen_lab.kernels.signature import Function, Parameter

__all__ = ["DEFAULT_KERNEL", "Function", "Kernel", "Parameter", "Problem", "Variation", "find_kernel", "kernel_names"]
