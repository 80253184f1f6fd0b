"""An ONNX Runtime session runs no TensorFlow graph; the ops beside it are eager."""

import onnxruntime
import tensorflow as tf


def classify(paths):
    sess = onnxruntime.InferenceSession("model.onnx")
    for path in paths:
        image = tf.io.decode_jpeg(tf.io.read_file(path))
        logits = sess.run(None, {"input": image.numpy()})
        print(tf.argmax(logits[0]))


def compare(session, images):
    for image in images:
        scores = session.run(["scores"], {"input": tf.expand_dims(image, 0).numpy()})
        print(tf.nn.softmax(scores[0]))
