"""Turn source text into the intermediate representation (IR)."""
