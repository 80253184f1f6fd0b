import os, sys
sys.path.insert(0, os.path.join(os.path.dirname(__file__), ".."))
import helper
print(helper.collect()[0])
