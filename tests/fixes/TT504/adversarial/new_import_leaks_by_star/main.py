np = 4
from data import *
print(batch.shape, np * 2)
