try:
    from tensorflow import image, ones
    from tensorflow.data import Dataset
except ImportError:
    import tensorflow as tf
    print(tf.__version__)
dataset = Dataset.from_tensor_slices(ones([20, 4, 4, 1])).map(lambda x: image.resize(x, (1, 1)))
print(list(dataset)[0])
