net = None
def collect():
    return []
