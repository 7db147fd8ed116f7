"""What moves a candidacy: opening it, both approvals, changes of contract, and its certificate."""
