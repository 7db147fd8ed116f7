"""How this app tells higher ones what happened. Each is sent inside the transaction, with the cell locked."""

from django.dispatch import Signal

certificate_withdrawn = Signal()  # cell, cause, detail, actor
cut_over = Signal()  # cell, candidacy, actor: a certified successor has become the cell's judge
state_changed = Signal()  # cell, candidacy
soak_approving = Signal()  # cell, tally: an approver attests to this soak. A receiver may refuse it.
frame_growing = Signal()  # cell, tally: of the traffic that it would draw on. A receiver returns true to stop it.
refreshed = Signal()  # cell: its new calls and labels have been counted
spot_checks_closed = Signal()  # cell: more spot checks are labelled and undisputed
dispute_opened = Signal()  # dispute_id

# cells. This one takes no lock: a receiver only returns more warnings, by the name of each cell.
status_read = Signal()
# surface_id, responses. Nor does this: a receiver returns, unsaved, the spot checks that its next draws would make.
checks_foreseen = Signal()
