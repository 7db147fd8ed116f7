"""A made-up refund desk, whose rule-based judges really go through the gate."""
