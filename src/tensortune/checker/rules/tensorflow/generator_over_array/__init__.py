"""TT204: `from_generator` over data that is already in memory."""
