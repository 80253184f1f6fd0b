"""Search for inputs that take each branch of a model both ways."""
