"""Normal equations too small to be worth a call to LAPACK."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel


@kernel
def solve_normal(hessian: Buffer, pull: Buffer) -> Buffer:
    """From the upper half of a positive definite matrix. A singular one gives NaN or infinity."""
    system, solution = hessian.astype(np.float64), pull.astype(np.float64)
    for pivot in range(len(pull)):
        for row in range(pivot + 1, len(pull)):
            share = system[pivot, row] / system[pivot, pivot]
            upper, lower = system[pivot, row:], system[row, row:]
            for column in range(len(lower)):
                lower[column] -= share * upper[column]
            solution[row] -= share * solution[pivot]
    for row in range(len(pull) - 1, -1, -1):
        for column in range(row + 1, len(pull)):
            solution[row] -= system[row, column] * solution[column]
        solution[row] /= system[row, row]
    return solution
