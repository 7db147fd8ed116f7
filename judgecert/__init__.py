"""judgecert decides which LLM judges a model may retry against."""
