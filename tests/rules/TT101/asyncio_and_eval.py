"""`asyncio.run` and Python's `eval` are no session runs, whatever they are given."""

import asyncio
import tensorflow as tf


async def send(value): ...
def serve(requests, app):
    for request in requests:
        asyncio.run(send(tf.constant(request)))
        print(eval(request), tf.square(request))
