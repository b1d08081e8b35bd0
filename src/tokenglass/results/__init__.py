"""What the work returns: frozen dataclasses of NumPy arrays, which the front ends draw."""
