"""The matrices V = λI + Σ w·x·xᵀ of some ridge regressions. Every operation takes O(d²) for one matrix."""

import math
from typing import NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints, Rng

# Shortfalls, as shares of λ. Each pass of `solve` leaves at most that share of the error.
TO_SOLVE, ONLY_TO_MULTIPLY = 0.02, 0.5
_MOST_PASSES, _TOLERANCE = 6, 1e-7


class Grams(NamedTuple):
    """V = L·D·Lᵀ + diag(shortfalls), where L is lower triangular with 1s on its diagonal.

    A discount shrinks λI too, and to restore all of it in the factors would take O(d³). So the coordinates
    are topped up in turn, as they fall short, and `solve` makes up for what they lack by iteration.
    """

    ridge: float  # λ
    gamma: float
    top_ups: float  # In a round.
    columns: Floats  # [matrix, j, i] is L's entry in row i and column j.
    pivots: Floats  # D
    shortfalls: Floats
    turn: Ints
    due: Floats
    scratch: Floats

    def add(self, which: int, features: Floats, weight: float) -> None:
        for i in range(len(features)):
            self.scratch[i] = features[i]
        self.add_scratch(which, 0, weight)

    def add_scratch(self, which: int, first: int, weight: float) -> None:
        """Method C1 of Gill, Golub, Murray and Saunders (1974), for a vector that is 0 before `first`."""
        vector, pivots = self.scratch, self.pivots[which]
        for j in range(first, len(vector)):
            lead, column = vector[j], self.columns[which, j]
            # No pivot is truly below this, but rounding could leave one there after a subtraction.
            pivot = max(pivots[j] + weight * lead * lead, self.ridge - self.shortfalls[j])
            weight /= pivot
            gain, weight, pivots[j] = weight * lead, weight * pivots[j], pivot
            for i in range(j + 1, len(vector)):
                vector[i] -= lead * column[i]
                column[i] += gain * vector[i]

    def discount(self) -> None:
        """V ← γV + (1 − γ)λI, for every matrix."""
        size = len(self.shortfalls)
        for j in range(size):
            self.shortfalls[j] = self.gamma * self.shortfalls[j] + (1 - self.gamma) * self.ridge
            for which in range(len(self.pivots)):
                self.pivots[which, j] *= self.gamma
        self.due[0] += self.top_ups
        while self.due[0] >= 1:
            self.due[0] -= 1
            j = self.turn[0] = (self.turn[0] + 1) % size
            for which in range(len(self.pivots)):
                for i in range(j, size):
                    self.scratch[i] = 1.0 if i == j else 0.0
                self.add_scratch(which, j, self.shortfalls[j])
            self.shortfalls[j] = 0.0

    def reset(self) -> None:
        self.columns.fill(0.0)
        self.pivots.fill(self.ridge)

    def solve(self, which: int, vector: Floats, solution: Floats) -> None:
        """solution = V⁻¹·vector"""
        change = self.scratch
        for i in range(len(vector)):
            change[i], solution[i] = vector[i], 0.0
        for _ in range(_MOST_PASSES):
            self.solve_factors(which, change)
            norm = left = 0.0
            for i in range(len(vector)):
                solution[i] += change[i]
                change[i] *= -self.shortfalls[i]
                norm, left = norm + solution[i] * vector[i], left + change[i] * change[i]
            # In V's own norm, so that units do not matter, the squared error is at most left / λ.
            if left <= _TOLERANCE**2 * self.ridge * norm:
                break

    def solve_factors(self, which: int, vector: Floats) -> None:
        columns, size = self.columns[which], len(vector)
        for j in range(size):
            lead = vector[j]
            for i in range(j + 1, size):
                vector[i] -= lead * columns[j, i]
        for j in range(size - 1, -1, -1):
            total = vector[j] / self.pivots[which, j]
            for i in range(size - 1, j, -1):
                total -= columns[j, i] * vector[i]
            vector[j] = total

    def squared_norm(self, which: int, vector: Floats) -> float:
        """vectorᵀ·V·vector"""
        total = 0.0
        for j in range(len(vector)):
            part = vector[j]
            for i in range(j + 1, len(vector)):
                part += self.columns[which, j, i] * vector[i]
            total += self.pivots[which, j] * part * part + self.shortfalls[j] * vector[j] * vector[j]
        return total

    def draw(self, which: int, rng: Rng, noise: Floats) -> None:
        """noise ~ N(0, V)"""
        noise.fill(0.0)
        for j in range(len(noise)):
            part = math.sqrt(self.pivots[which, j]) * rng.standard_normal()
            noise[j] += part
            for i in range(j + 1, len(noise)):
                noise[i] += self.columns[which, j, i] * part
            if self.shortfalls[j] > 0:
                noise[j] += math.sqrt(self.shortfalls[j]) * rng.standard_normal()


def new_grams(count: int, size: int, ridge: float, gamma: float, shortfall: float) -> Grams:
    """Top-ups cost O(d³·(1 − γ)), which is O(d²) if the memory is at least d rounds, as learning needs."""
    top_ups = min(size, size * -math.log(max(gamma, 1e-300)) / shortfall)
    columns, pivots = np.zeros((count, size, size)), np.full((count, size), ridge)
    turn, due = np.zeros(1, np.int64), np.zeros(1)
    return Grams(ridge, gamma, 1.0 * top_ups, columns, pivots, np.zeros(size), turn, due, np.zeros(size))
