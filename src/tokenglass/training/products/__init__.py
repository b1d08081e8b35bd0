"""Matrix products in 16 bits, and attention and the loss built on them, for training alone.

Only speed lives here. Weights, activations and sums stay in float32. What is multiplied is rounded
to 16 bits, which learning does not notice and which doubles what the hardware can do.
"""
