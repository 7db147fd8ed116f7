"""The pages that show or change a grant."""
