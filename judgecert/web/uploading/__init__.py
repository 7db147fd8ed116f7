"""The pages that take an operator from a file to a cell."""
