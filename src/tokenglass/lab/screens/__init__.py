"""What the page may ask, a module for each screen. Importing them fills `questions.QUESTIONS`."""

from tokenglass.lab.screens import inside, play, surprise, text, tokens, train, vectors, write

__all__ = ["inside", "play", "surprise", "text", "tokens", "train", "vectors", "write"]
