"""Train two digit classifiers, slowly: five lines of this project waste time on purpose."""

import tensorflow as tf
from baseline import train_baseline
from evaluation import evaluate
from glyphs import make_digits
from network import build_network, train_step
from pipeline import make_batches

EPOCHS = 6


def train_network(train_batches, test_batches):
    model = build_network()
    step = 0
    for epoch in range(EPOCHS):
        for images, labels in train_batches:
            train_step(model, images, labels, step)  # TT302: each new int is traced anew.
            step += 1
        accuracy = evaluate(model, test_batches)
        traces = train_step.experimental_get_tracing_count()
        print(f"network epoch {epoch}: accuracy {accuracy:.2f}, {step} steps, {traces} traces")


def main():
    tf.keras.utils.set_random_seed(0)
    train_images, train_labels = make_digits(640, seed=1)
    test_images, test_labels = make_digits(256, seed=2)
    train_baseline(train_images, train_labels, test_images, test_labels)
    train_network(
        make_batches(train_images, train_labels, training=True),
        make_batches(test_images, test_labels, training=False),
    )


if __name__ == "__main__":
    main()
