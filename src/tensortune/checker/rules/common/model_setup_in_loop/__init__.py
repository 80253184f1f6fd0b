"""TT402: a model that is loaded, built or compiled again in each iteration."""
