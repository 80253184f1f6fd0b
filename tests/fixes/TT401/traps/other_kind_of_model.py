import keras
import numpy as np


class Baseline:
    def predict(self, rows, verbose=0):
        return rows.mean(axis=1)


def show(model):
    for step in range(6):
        print(model.predict(np.full((1, 2), float(step)), verbose=0))


show(keras.Sequential([keras.Input((2,)), keras.layers.Dense(1, kernel_initializer="ones")]))
show(Baseline())
