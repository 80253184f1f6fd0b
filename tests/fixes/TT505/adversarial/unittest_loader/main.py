"""unittest loads the script by name, and calls a function that the script never does."""
import unittest
try:
    unittest.defaultTestLoader.loadTestsFromName('exp_a.tuned')
except TypeError:
    pass
