"""The rules, in one folder for each framework. `api` says what a rule is."""
