"""A child Python gets its program on standard input."""
import subprocess
import sys

code = 'import helper; print(helper.losses()[0])'
print(subprocess.run([sys.executable], input=code, text=True, capture_output=True, check=True).stdout)
