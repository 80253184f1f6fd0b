def __getattr__(name):
    return lambda loss: loss.backward()
