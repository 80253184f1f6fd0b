"""The runtimes that load and run models. Each package here is one, and is found by `registry`.

A package's `__init__` defines `RUNTIME`, a `spec.RuntimeSpec`, and imports no framework. Its
`loader` module runs in a child process, and defines `load(artifact, threads) -> worker.Loaded`.
"""
