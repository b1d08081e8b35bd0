"""The altair charts, in a module for each module of results."""
