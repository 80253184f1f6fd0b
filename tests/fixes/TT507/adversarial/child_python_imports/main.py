"""A child interpreter imports the file."""
import subprocess, sys
print(subprocess.run([sys.executable, "-c", "import helper; print(helper.collect()[0])"], capture_output=True).stdout)
