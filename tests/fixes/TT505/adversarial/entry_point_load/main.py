"""An EntryPoint object loads the script's list."""
from importlib.metadata import EntryPoint
print(EntryPoint('a', 'exp_a:history', 'g').load()[0])
