"""The lab: a local server, and in page/ the one page that it serves."""
