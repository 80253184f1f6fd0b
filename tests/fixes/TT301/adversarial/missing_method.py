import tensorflow as tf
class Net:
    def forward(self, batch):
        return batch * 2
class Baseline:
    pass
def run(model, steps):
    for step in range(steps):
        print(tf.function(model.forward)(tf.fill([2], step)))
for model, steps in [(Net(), 6), (Baseline(), 0)]:
    run(model, steps)
