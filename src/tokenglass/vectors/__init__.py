"""Word vectors: skip-gram, the counts underneath it, and the questions that vectors answer."""
