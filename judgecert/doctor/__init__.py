"""`judgecert doctor`: what this host's settings really reach, and what to mend. No check changes the site."""
