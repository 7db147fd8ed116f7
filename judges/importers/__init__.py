"""Turning files into calls."""
