"""A script puts the parent folder first on sys.path, and has a sibling of the same name."""
from experiments import run
