"""mock.patch imports the script by a dotted name."""
import sys
from unittest import mock
with mock.patch('exp_a.net') as p:
    pass
print(mock.patch('exp_a.history').get_original()[0][0])
