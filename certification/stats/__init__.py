"""The statistics, as plain functions with no Django. docs/statistics.md explains them.

SciPy and statsmodels are imported where they are used, so that commands start without them.
"""

from importlib import import_module


def load_libraries() -> None:
    """That takes over a second, which a caller may not want to spend while it holds a lock."""
    import_module("scipy.special")
    import_module("statsmodels.stats.proportion")
