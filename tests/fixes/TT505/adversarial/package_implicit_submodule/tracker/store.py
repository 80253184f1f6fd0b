value = None
def put(v):
    global value
    value = v
