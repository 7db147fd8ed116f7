"""Loading what the gate weighs: the soak, the frame, outliers and probes."""
