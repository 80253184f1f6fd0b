import tensorflow as tf
paths = [f"{number}.txt" for number in range(5)]
for number, path in enumerate(paths):
    if number != 1:
        tf.io.write_file(path, "".join([f"{number}.{line}\n" for line in range(3)]))
lines = iter(tf.data.Dataset.from_tensor_slices(paths).interleave(tf.data.TextLineDataset, cycle_length=2, block_length=2))
for _ in range(12):
    try:
        print(next(lines).numpy())
    except tf.errors.NotFoundError:
        print("missing")
    except StopIteration:
        print("end")
