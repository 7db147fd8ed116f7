"""How this app tells higher ones what happened. Each is sent inside the transaction, with the cell locked."""

from django.dispatch import Signal

identity_changed = Signal()  # cell, actor; also sent for a new cell
terms_changed = Signal()  # cell, actor
mismatch_seen = Signal()  # cell, call: the latest live call in a batch that came from some other judge
calls_arrived = Signal()  # cell
