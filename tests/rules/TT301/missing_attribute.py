"""Only a missing attribute reaches the code after the `try`."""
import tensorflow as tf



class A:
    def f(self):
        try:
            return self._f
        except AttributeError:
            pass
        self._f = tf.function(lambda v: v * 2)
        return self._f


a = A()
for i in range(100):
    a.f()(tf.ones(1))
