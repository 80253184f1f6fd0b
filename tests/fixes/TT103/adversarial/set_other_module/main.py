"""Another module's function reads a global after an early return."""
import tensorflow as tf
import store
store.fill(11)
print(store.rows)
