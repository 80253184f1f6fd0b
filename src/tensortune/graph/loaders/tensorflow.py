"""Load a SavedModel or a frozen graph into TensorFlow."""

from collections.abc import Iterator
from contextlib import contextmanager
from glob import has_magic
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import tensorflow as tf
from tensorflow.python.saved_model.loader_impl import parse_saved_model

from tensortune.graph.formats.tf.schemas import parse

v1 = tf.compat.v1


@contextmanager
def plain_path(folder: Path) -> Iterator[str]:
    """Yield a path without `[` or `*`, by a link: TensorFlow takes a checkpoint's for a pattern."""
    with TemporaryDirectory() as scratch:
        if has_magic(str(folder)):
            (link := Path(scratch, "model")).symlink_to(folder.resolve())
            folder = link
        yield str(folder)


def serving_tags(folder: Path) -> list[str]:
    """Return the tags of the graph to serve, which is the one that the reader takes."""
    tags = [list(m.meta_info_def.tags) for m in parse_saved_model(str(folder)).meta_graphs]
    return min(tags, key=lambda each: ("serve" not in each, len(each)))


def load_saved_model(session: Any, folder: Path) -> None:
    with plain_path(folder) as path:
        v1.saved_model.load(session, serving_tags(folder), path)


def frozen_graph(path: Path) -> Any:
    return v1.GraphDef.FromString(parse(path, "GraphDef").SerializeToString())
