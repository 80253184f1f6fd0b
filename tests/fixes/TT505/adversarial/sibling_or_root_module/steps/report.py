def show(h):
    print(len(h))
