"""Write an optimised graph as a SavedModel that keeps all else of the original."""
