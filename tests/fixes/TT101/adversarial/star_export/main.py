square_result = "mine"
from table import *
print(square_result, total)
