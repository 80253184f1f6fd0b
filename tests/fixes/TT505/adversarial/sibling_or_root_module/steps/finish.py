import report
def run(h):
    report.show(h)
