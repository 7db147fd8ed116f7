"""Turning OpenTelemetry's evaluations, and the spans that they judge, into calls."""
