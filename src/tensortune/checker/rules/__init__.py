"""The rules, in one folder for each framework. `registry` finds them, and `api` says what one is."""
