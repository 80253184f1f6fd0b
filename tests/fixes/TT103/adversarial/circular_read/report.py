import collect
def progress():
    print(len(collect.rows))
