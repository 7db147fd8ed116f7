"""Checking an export offline. Nothing here may import a model, or anything else that needs Django set up."""
