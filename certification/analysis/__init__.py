"""Views of the evidence that help to improve or compare judges. None of them certifies."""
