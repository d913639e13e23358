"""Trains vision networks, fits them to small devices, and runs them."""

from ._native import InputError, Model, __version__
from .commands import BudgetError, evaluate, prune, quantize, search_branches, search_cells, train

__all__ = [
    "BudgetError",
    "InputError",
    "Model",
    "__version__",
    "evaluate",
    "prune",
    "quantize",
    "search_branches",
    "search_cells",
    "train",
]
