"""TensorFlow on Verbatim and on gRPC. Usage: on_tensorflow.py transfers|tensorflow_step"""

import json
import os
import socket
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from timing import compare

import verbatim
import verbatim.tensorflow

RANK = verbatim.rank()
#: A step moves so many, so that the cost of running a graph on two tasks is a small part of each.
TENSORS = 8


def cluster() -> dict[str, list[str]]:
    ports = np.zeros(2, np.int64)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        ports[RANK] = listener.getsockname()[1]
        (ports,) = verbatim.allreduce([ports])
    return {"worker": [f"127.0.0.1:{port}" for port in ports]}


def pull_over_grpc(server: Any, length: int) -> Callable[[], object]:
    """Task 0 runs a graph that brings variables from task 1. Task 1 only serves."""
    if RANK == 1:
        return lambda: None
    with tf.Graph().as_default() as graph:
        with tf.device("/job:worker/task:1"):
            variables = [tf.Variable(tf.ones(length), name=f"v{length}") for _ in range(TENSORS)]
            values = [variable.read_value() for variable in variables]
        with tf.device("/job:worker/task:0"):
            copies = [tf.identity(value) for value in values]
            pull, total = tf.group(copies), tf.reduce_min(tf.add_n(copies))
    # An optimiser would drop transfers whose results are not used.
    config = tf.compat.v1.ConfigProto()
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = tf.compat.v1.OptimizerOptions.L0
    session = tf.compat.v1.Session(server.target, graph, config)
    session.run([variable.initializer for variable in variables])
    assert session.run(total) == TENSORS
    return lambda: session.run(pull)


def pull_over_verbatim(length: int) -> Callable[[], object]:
    """Rank 0 asks for each step, as task 0 does."""
    variables = [tf.Variable(tf.ones(length)) for _ in range(TENSORS * RANK)]
    request = np.zeros(1)

    def pull() -> list[Any]:
        arriving = [verbatim.ireceive(str(index), 1) for index in range(TENSORS)]
        verbatim.send("request", request, 1)
        return [receiving.wait() for receiving in arriving]

    def serve() -> None:
        verbatim.receive("request", 0, out=request)
        for sending in [verbatim.isend(str(index), variable, 0) for index, variable in enumerate(variables)]:
            sending.wait()

    if RANK == 1:
        serve()
        return serve
    assert tf.reduce_min(tf.add_n(pull())) == TENSORS
    return pull


def training_step(combine: Callable[[list[Any]], list[Any]]) -> Callable[[], None]:
    weights = [tf.Variable(tf.random.stateless_normal((2048, 2048), (0, layer)) / 45) for layer in range(6)]
    optimizer = tf.compat.v1.train.GradientDescentOptimizer(0.01)
    inputs = np.random.default_rng(RANK).standard_normal((8, 2048), np.float32)

    def step() -> None:
        with tf.GradientTape() as tape:
            outputs = tf.constant(inputs)
            for weight in weights:
                outputs = tf.tanh(outputs @ weight)
            loss = tf.reduce_mean(outputs**2)
        optimizer.apply_gradients(zip(combine(tape.gradient(loss, weights)), weights, strict=True))

    return step


tf.config.threading.set_intra_op_parallelism_threads(int(os.environ["OMP_NUM_THREADS"]))
if sys.argv[1] == "transfers":
    server = tf.distribute.Server(cluster(), "worker", RANK, "grpc")
    for label, size, repeats in (("1 MiB", 1 << 20, 60), ("25 MiB", 25 << 20, 2)):
        steps = {"Verbatim": pull_over_verbatim(size // 4), "gRPC": pull_over_grpc(server, size // 4)}
        compare(f"moving {label}", steps, repeats, TENSORS)
else:
    os.environ["TF_CONFIG"] = json.dumps({"cluster": cluster(), "task": {"type": "worker", "index": RANK}})
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    with strategy.scope():
        # Under a strategy, the optimiser adds up the gradients.
        mirrored = training_step(list)
    steps = {
        "Verbatim": tf.function(training_step(verbatim.tensorflow.average_gradients)),
        "MultiWorkerMirroredStrategy": tf.function(lambda: strategy.run(mirrored)),
    }
    compare("TensorFlow training step", steps, 3)
