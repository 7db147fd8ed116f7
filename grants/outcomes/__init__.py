"""True failure rates, and what reflection buys for its cost. Nothing that certifies or monitors reads this."""
