"""Normal equations too small to be worth a call to LAPACK."""

import numpy as np

from lineament.arrays import Buffer
from lineament.backends.cpu.compiler import kernel


@kernel
def solve_normal(hessian: Buffer, right_side: Buffer) -> Buffer:
    """Solve `hessian @ x = right_side` by Gaussian elimination.

    The matrix must be positive definite, and only its upper half is read. A singular one gives NaN
    or infinity.
    """
    size = len(right_side)
    system = hessian.astype(np.float64)
    solution = right_side.astype(np.float64)
    for pivot in range(size):
        for row in range(pivot + 1, size):
            share = system[pivot, row] / system[pivot, pivot]
            upper = system[pivot, row:]
            lower = system[row, row:]
            for column in range(len(lower)):
                lower[column] -= share * upper[column]
            solution[row] -= share * solution[pivot]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            solution[row] -= system[row, column] * solution[column]
        solution[row] /= system[row, row]
    return solution
