"""Install tensortune into `.venv`, without any framework, and check the example project."""

import sys

import environment


def main() -> int:
    environment.prepare()
    # A Python that cannot start the command also exits with 1, which would pass for findings.
    if environment.run("tensortune", "--version"):
        return 2
    status = environment.run("tensortune", "check", "examples/digits", *sys.argv[1:])
    return 0 if status == 1 else status  # The example has its warnings on purpose.


if __name__ == "__main__":
    sys.exit(main())
