"""A linear classifier to compare the network with, still written with sessions."""

import numpy as np
import tensorflow as tf
from glyphs import CLASSES, SIZE

EPOCHS = 10


def flatten(images):
    return images.reshape(len(images), -1) / 255.0 - 0.5


def predict(session, logits, feed):
    return session.run(tf.argmax(logits, axis=1), feed_dict=feed)  # TT101: grows the graph.


def train_baseline(train_images, train_labels, test_images, test_labels):
    with tf.Graph().as_default():
        pixels = tf.compat.v1.placeholder(tf.float32, [None, SIZE * SIZE])
        labels = tf.compat.v1.placeholder(tf.int64, [None])
        weights = tf.Variable(tf.zeros([SIZE * SIZE, CLASSES]))
        logits = tf.matmul(pixels, weights)
        loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits))
        train_op = tf.compat.v1.train.GradientDescentOptimizer(0.5).minimize(loss)
        train_feed = {pixels: flatten(train_images), labels: train_labels}
        test_feed = {pixels: flatten(test_images)}

        with tf.compat.v1.Session() as session:
            session.run(tf.compat.v1.global_variables_initializer())
            for epoch in range(EPOCHS):
                session.run(train_op, feed_dict=train_feed)
                accuracy = np.mean(predict(session, logits, test_feed) == test_labels)
                nodes = len(session.graph.get_operations())
                print(f"baseline epoch {epoch}: accuracy {accuracy:.2f}, {nodes} graph nodes")
