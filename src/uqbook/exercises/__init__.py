"""Self-checking exercises: one module of expected answers and likely mistakes for each chapter."""

from uqbook.exercises.checking import check

__all__ = ["check"]
