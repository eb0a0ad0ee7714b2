"""The two inner loops of solvers.py, for numba. Each works on one small system for every row."""

import numpy as np

from sqlrec.execution.jit import jit
from sqlrec.models.shared.solvers import Array


@jit
def descend(rows: Array, gram: Array, targets: Array, sweeps: int, signed: int = 0) -> float:
    """Move each row, one factor at a time, towards the non-negative solution of gram @ row = target.

    The first `signed` factors may be negative. Returns the total slope that it met, which is 0 at the solution.
    """
    size, total = len(gram), 0.0
    slopes = np.empty(size)
    for row in range(len(rows)):
        point = rows[row]
        for factor in range(size):
            slopes[factor] = targets[row, factor]
        for factor in range(size):
            value = point[factor]
            if value != 0:
                for other in range(size):
                    slopes[other] -= value * gram[factor, other]
        for _ in range(sweeps):
            moved = 0.0
            for factor in range(size):
                slope = slopes[factor]
                if gram[factor, factor] == 0 or (point[factor] == 0 and slope <= 0 and factor >= signed):
                    continue
                step = slope / gram[factor, factor]
                if factor >= signed:
                    step = max(step, -point[factor])
                point[factor] += step
                moved += abs(slope)
                for other in range(size):
                    slopes[other] -= step * gram[factor, other]
            total += moved
            if moved < 1e-12:
                break
    return total


@jit
def regress(
    starts: Array, columns: Array, values: Array, factors: Array, ridges: Array, solved: Array, sweeps: int
) -> None:
    """Solve each row's normal equations by Gaussian elimination. The ridges make pivoting needless.

    With `sweeps`, solve them by descent instead, so that only the first unknown can be negative.
    """
    size = len(ridges)
    system, target = np.empty((size, size)), np.empty(size)
    for row in range(len(solved)):
        if starts[row] == starts[row + 1]:
            continue
        system[:], target[:] = 0, 0
        for entry in range(starts[row], starts[row + 1]):
            vector = factors[columns[entry]]
            for first in range(size):
                weight = vector[first]
                target[first] += weight * values[entry]
                for second in range(size):
                    system[first, second] += weight * vector[second]
        for first in range(size):
            system[first, first] += ridges[first]
        if sweeps:
            descend(solved[row : row + 1], system, target.reshape(1, size), sweeps, 1)
            continue
        # The system is symmetric, so only its lower half is kept up to date.
        for pivot in range(size - 1, 0, -1):
            for first in range(pivot):
                ratio = system[pivot, first] / system[pivot, pivot]
                target[first] -= ratio * target[pivot]
                for second in range(first + 1):
                    system[first, second] -= ratio * system[pivot, second]
        for first in range(size):
            rest = target[first]
            for second in range(first):
                rest -= system[first, second] * solved[row, second]
            solved[row, first] = rest / system[first, first]
