import pprint
def run(h):
    pprint.pprint(h[0])
