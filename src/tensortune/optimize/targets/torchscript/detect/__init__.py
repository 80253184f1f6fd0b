"""Watch traces of a model, to find where a plain one would be wrong on other inputs."""
