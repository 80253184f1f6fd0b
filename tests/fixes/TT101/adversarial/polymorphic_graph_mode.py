import tensorflow as tf
def graph():
    tf.compat.v1.disable_eager_execution()
def eager():
    pass
{"graph": graph, "eager": eager}["EAGER".lower()]()
weights = tf.Variable([1.0, 2.0])
state = {}
state["w"] = weights
def update():
    for name in state:
        state[name].assign_add([1.0, 1.0])
for step in range(6):
    print(float(tf.reduce_sum(weights)))
    update()
