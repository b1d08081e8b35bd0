"""From text to a trained model, within a budget of time or of steps."""
