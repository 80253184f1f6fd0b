"""Loading, training and saving whole models, in any framework."""
