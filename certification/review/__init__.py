"""What people do: the queue, their labels, and the disputes between them."""
