def pprint(h):
    pass
