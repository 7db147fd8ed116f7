"""Other tools' results, one module for each. None of the tools is imported."""
