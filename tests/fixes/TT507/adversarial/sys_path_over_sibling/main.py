"""sys.path puts another folder before the sibling of that name."""
import sys
sys.path.insert(0, "v2")
import helper
print(helper.collect()[0])
