"""Choosing a tf.distribute strategy: the machines in TF_CONFIG, else every local GPU, else one device."""

import json
import os
from functools import cache

import tensorflow as tf

from tck.errors import TckError, first_line


def _cluster() -> tuple[dict[str, list[str]], str, int]:
    try:
        setting = json.loads(os.environ.get("TF_CONFIG") or "{}")
        if not setting.get("cluster"):
            return {}, "chief", 0
        cluster = setting["cluster"]
        kind = setting["task"]["type"]
        index = int(setting["task"]["index"])
        if not 0 <= index < len(cluster[kind]):
            raise ValueError(f"there is no {kind} {index}")
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise TckError(f"TF_CONFIG needs JSON with a cluster and a task in it ({first_line(error)}).") from error
    return cluster, kind, index


def is_chief() -> bool:
    cluster, kind, index = _cluster()
    return kind == "chief" or ("chief" not in cluster and index == 0)


@cache
def strategy() -> tf.distribute.Strategy:
    """Call it before any other TensorFlow work: a cluster can only be joined at the start."""
    if sum(map(len, _cluster()[0].values())) > 1:
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.list_logical_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()
