def show(v):
    print(v)
