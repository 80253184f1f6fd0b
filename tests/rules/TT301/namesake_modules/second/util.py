"""A namesake that compiles nothing."""


def score(x):
    return x * 2
