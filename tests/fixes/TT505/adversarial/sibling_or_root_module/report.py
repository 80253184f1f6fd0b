def show(h):
    print(h[0])
