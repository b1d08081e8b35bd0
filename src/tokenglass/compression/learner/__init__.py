"""A predictor that starts from nothing and learns the file as it goes, one bit at a time.

The decoder repeats each lesson from the bits that it has decoded, so no weights are stored. Counts,
a memory of repeats and a small neural network each give odds, and a mixer learns whom to trust.
All of it is integer arithmetic, and a change to any result needs a new archive format.
"""
