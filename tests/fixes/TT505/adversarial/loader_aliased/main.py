from importlib import import_module as load
for n in (1,):
    print(load(f"exp{n}").total)
