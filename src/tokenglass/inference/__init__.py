"""Using a model: writing with it, and scoring text by it."""
