"""The history as an auditor meets it: exporting, browsing and verifying it."""
