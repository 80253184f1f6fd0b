"""`tensortune graph`: read an exported model, and explain it."""
