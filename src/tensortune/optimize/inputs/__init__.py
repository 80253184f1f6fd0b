"""Make the samples on which models are verified and timed."""
