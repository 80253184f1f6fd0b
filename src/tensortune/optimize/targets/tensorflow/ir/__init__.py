"""The frozen graph that the passes work on, and how it is loaded and edited."""
