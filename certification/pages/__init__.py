"""The pages on which people review, settle and approve, and the pieces that other pages borrow."""
