from model import values, weigh
DEBUG = False
if DEBUG:
    import tensorflow as tf
    print(tf.__version__)
else:
    print("quiet")
for step in range(6):
    print(weigh(values, step / 5))
