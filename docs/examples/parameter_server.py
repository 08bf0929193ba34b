"""The arrangement of Jia et al.: rank 0 keeps the parameters, and the other ranks compute gradients.

Start it with mpiexec -n 3. An argument names a file for the parameters.
"""

import sys
from typing import Any

import numpy as np
import tensorflow as tf

import verbatim

SERVER, STEPS = 0, 100
SHAPES = {"hidden": (16, 64), "output": (64, 1)}
workers = range(1, verbatim.size())


def serve() -> None:
    generator = np.random.default_rng(1)
    parameters = {name: tf.Variable(generator.normal(0, 0.1, shape), dtype="float32") for name, shape in SHAPES.items()}
    for _ in range(STEPS):
        # A receive that is posted first lets its sender write straight into the result.
        gradients = {name: [verbatim.ireceive(f"{name}/gradient", worker) for worker in workers] for name in SHAPES}
        sends = [verbatim.isend(name, parameters[name], worker) for name in SHAPES for worker in workers]
        for sending in sends:
            sending.wait()
        for name, parts in gradients.items():
            parameters[name].assign_sub(0.02 * tf.add_n([part.wait() for part in parts]) / len(workers))
    if len(sys.argv) > 1:
        np.savez(sys.argv[1], **parameters)


@tf.function
def loss_and_gradients(parameters: dict[str, tf.Tensor], inputs: tf.Tensor, targets: tf.Tensor) -> Any:
    with tf.GradientTape() as tape:
        tape.watch(parameters)
        loss = tf.reduce_mean((tf.tanh(inputs @ parameters["hidden"]) @ parameters["output"] - targets) ** 2)
    return loss, tape.gradient(loss, parameters)


def work() -> None:
    generator = np.random.default_rng(0)
    inputs = generator.standard_normal((240, 16), np.float32)
    targets = inputs @ generator.standard_normal((16, 1), np.float32)
    share = slice(verbatim.rank() - 1, None, len(workers))
    losses = []
    for _ in range(STEPS):
        arriving = {name: verbatim.ireceive(name, SERVER) for name in SHAPES}
        parameters = {name: receiving.wait() for name, receiving in arriving.items()}
        loss, gradients = loss_and_gradients(parameters, inputs[share], targets[share])
        for name, gradient in gradients.items():
            verbatim.send(f"{name}/gradient", gradient, SERVER)
        losses.append(loss)
    print(f"worker {verbatim.rank()} brought its loss from {losses[0]:.1f} to {losses[-1]:.1f}")


if not workers:
    sys.exit("this needs a server and a worker; start it with mpiexec -n 2 or more")
elif verbatim.rank() == SERVER:
    serve()
else:
    work()
