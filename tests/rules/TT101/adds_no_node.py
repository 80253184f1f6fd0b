"""A well-written training loop uses many `tf` names that add no node."""

import tensorflow.compat.v1 as tf


def train(step, dataset):
    rate, saver = tf.Variable(0.1), tf.train.Saver()
    iterator = tf.data.make_initializable_iterator(dataset)
    writer = tf.summary.FileWriter("logs")
    with tf.Session() as sess:
        for epoch in range(100):
            sess.run(iterator.initializer)
            loss = sess.run(step, options=tf.RunOptions(), run_metadata=tf.RunMetadata())
            writer.add_summary(tf.Summary(value=[tf.Summary.Value(tag="loss", simple_value=loss)]))
            tf.logging.info("%s %s", rate.eval(), tf.train.global_step(sess, rate))
            sess.run(tf.get_collection("updates") + tf.trainable_variables())
            sess.run(tf.get_default_graph().get_tensor_by_name("loss:0"))
            saver.save(sess, "model", global_step=epoch)
            saver.restore(sess, tf.train.latest_checkpoint("."))
            print(tf.make_ndarray(tf.make_tensor_proto(loss)), tf.compat.as_bytes("done"))
            sess.run(iterator.get_next())  # expect: TT101
