from szgen_lab.fields import Array, Field
from szgen_lab.kernels import Problem
from szgen_lab.kernels.codes import int32_cases, int32_variation, lorenzo_residuals, quantized

edge_cases = int32_cases
variation = int32_variation


def problem(field: Field, eb: float) -> Problem:
    return Problem(field.name, quantized(field, eb))


def expected(problem: Problem) -> dict[str, Array]:
    return {"d": lorenzo_residuals(problem.data)}
