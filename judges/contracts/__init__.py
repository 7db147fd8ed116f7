"""The contract: its shape, reading it from text, and applying it."""
