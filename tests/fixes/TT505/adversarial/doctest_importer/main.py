"""A text file of doctests imports the script."""
import doctest
print(doctest.testfile('usage.txt', module_relative=False).failed)
