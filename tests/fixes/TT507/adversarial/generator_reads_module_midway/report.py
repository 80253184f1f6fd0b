import summary


def lines():
    yield str(summary.last)
