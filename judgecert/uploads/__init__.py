"""Files that operators upload: keeping them, saying what importing them would do, and doing it."""
