"""Prediction is compression: archives that a model writes and reads, and Shannon's game."""
