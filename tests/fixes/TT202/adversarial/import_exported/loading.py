from tensorflow import image, ones
from tensorflow.data import Dataset
dataset = Dataset.from_tensor_slices(ones([20, 4, 4, 1])).map(lambda x: image.resize(x, (1, 1)))
