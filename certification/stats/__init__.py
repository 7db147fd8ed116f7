"""The statistics, as plain functions with no Django. docs/statistics.md explains them.

SciPy and statsmodels are imported where they are used, so that commands start without them.
"""
