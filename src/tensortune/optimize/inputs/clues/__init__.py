"""Read from a model's operators and constants which inputs would exercise it."""
