import summary


def show(step):
    print(step, summary.last)
