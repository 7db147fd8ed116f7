"""How this app tells higher ones what happened. Each is sent inside the transaction, with the cell locked."""

from django.dispatch import Signal

cells_created = Signal()  # cells, actor
identity_changed = Signal()  # cell, actor
terms_changed = Signal()  # cell, actor
# cell, actor, detail: which live call or score came from some other judge, made_by: its latest possible time.
# A receiver returns the judges.calls.receipts.Loss that it caused, if any.
mismatch_seen = Signal()
calls_arrived = Signal(use_caching=True)  # cell, calls
calls_withdrawn = Signal()  # cell: an import of its calls was withdrawn, so running counts of them are out of date
