"""What certification costs in people's time. Nothing here decides anything, and no query is made for each cell."""
