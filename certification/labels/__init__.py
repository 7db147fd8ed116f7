"""People's labels as they are stored: saving them, looking them up, and closing spot checks."""
