"""Looking inside a model, and changing what happens there, through the probe."""
