"""Matrix products in bfloat16, and attention and the loss built on them, for training alone.

Only speed lives here. Weights, activations and sums stay in float32. What is multiplied is rounded
to 8 bits of precision, which learning does not notice and which doubles what the hardware can do.
"""
