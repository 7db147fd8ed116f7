"""Keeping a grant true: daily spot checks, change detectors, and suspension when they are neglected."""
