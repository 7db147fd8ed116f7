"""Showing a response as people read it. Nothing in it is left out, and nothing in it can run or load."""
