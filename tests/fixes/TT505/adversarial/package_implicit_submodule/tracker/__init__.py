from .store import put
def show():
    print(store.value)
