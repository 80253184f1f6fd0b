"""The pass gives the long-lived object a new model before it compiles."""

import tensorflow as tf


class Search:
    def reset(self):
        self.model = tf.keras.layers.Dense(1)

    def forward(self, x):
        return self.model(x)

    def trial(self, x):
        self.reset()
        step = tf.function(self.forward)  # expect: TT301 dismissed
        return step(x)


search = Search()
for _ in range(100):
    search.trial(tf.ones([1, 2]))
