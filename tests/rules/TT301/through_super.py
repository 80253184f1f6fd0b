"""The loop reaches the creation through `super`, `__call__` and a static method."""

import tensorflow as tf


class Base:
    @staticmethod
    def normalise(x):
        return tf.function(lambda y: y / tf.norm(y))(x)  # expect: TT301

    def __call__(self, x):
        return self.normalise(x)


class Child(Base):
    def __call__(self, x):
        return super().__call__(x) + 1


child = Child()
results = {n: child(tf.ones([2])) for n in range(100)}
