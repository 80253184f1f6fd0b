def numpy(t):
    return t.numpy()
