"""A base method that only raises is not another path."""
import tensorflow as tf



class B:
    def fit(self, ds, epochs):
        for e in range(epochs):
            for x in ds:
                self.step(x, e)  # expect: TT302

    def step(self, x, e):
        raise NotImplementedError


class C(B):
    @tf.function
    def step(self, x, e):
        return x


C().fit([1], 100)
