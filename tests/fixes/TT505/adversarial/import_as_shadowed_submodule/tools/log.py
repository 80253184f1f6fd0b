class Log:
    def show(self, v):
        print(v)
log = Log()
