"""Only the class in use decides whether the method is compiled."""

import tensorflow as tf


class Base:
    @tf.function
    def step(self, n): ...


class Inherits(Base):
    pass


class Eager(Base):
    def step(self, n): ...


inherits, eager = Inherits(), Eager()
for n in range(100):
    inherits.step(n)  # expect: TT302
    eager.step(n)
