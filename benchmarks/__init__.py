"""Measurements that the docs publish. Each module is one command: `python -m benchmarks.NAME`."""
