"""The importer of the fixed file is taken to import its own sibling."""
from jobs import train
