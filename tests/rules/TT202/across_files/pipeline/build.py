"""Receives both the dataset and the function as parameters."""


def prepare(files, function):
    return files.map(function).prefetch(2)  # expect: TT202
