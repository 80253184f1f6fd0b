"""A YAML configuration names the function."""
import yaml

f = yaml.unsafe_load(open('c.yaml'))['task']
print(f()[0])
