"""The transformer: its shape, its weights and its one forward pass."""
