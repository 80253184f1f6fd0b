"""A plain annotation is not evaluated by the proof."""
import tensorflow as tf
from typing import TYPE_CHECKING
if TYPE_CHECKING:
    from tensorflow import Tensor
def run(n):
    for step in range(n):
        @tf.function
        def double(x: Tensor):
            return x * 2
        print(double(tf.fill([2], step)))
run(int("0"))
print("done")
