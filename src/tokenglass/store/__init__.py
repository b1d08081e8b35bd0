"""Models and runs on disk, as Hugging Face model folders."""
