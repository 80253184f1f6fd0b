def collect():
    return [0]
