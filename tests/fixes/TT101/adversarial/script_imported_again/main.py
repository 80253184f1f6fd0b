import tensorflow as tf
import state
state.weights = state.weights * 2
def run():
    for step in range(6):
        print(tf.square(state.weights) * (step + 1))
        state.log()
if __name__ == "__main__":
    run()
