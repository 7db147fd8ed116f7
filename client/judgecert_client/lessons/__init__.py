"""An opt-in memory of the slips that a producer keeps being sent back for."""
