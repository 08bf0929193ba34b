"""TensorFlow's and JAX's tensors. Every rank of a job of two or more runs all of it."""

import jax
import jax.numpy as jnp
import keras
import numpy as np
import pytest
import tensorflow as tf

import verbatim
import verbatim.tensorflow
from verbatim import _views

RANK, SIZE = verbatim.rank(), verbatim.size()
NEXT, PREVIOUS = (RANK + 1) % SIZE, (RANK - 1) % SIZE
MAKERS = {"tensorflow": tf.constant, "jax": jnp.asarray}
DTYPES = [np.bool_, np.int8, np.uint16, np.int32, np.float16, jnp.bfloat16, np.float32, np.complex64]
each_mode = pytest.mark.parametrize("mode", [lambda function: function, tf.function], ids=["eager", "graph"])


def pass_on(tensor: object, **options: object) -> object:
    verbatim.isend("tensor", tensor, NEXT)
    return verbatim.receive("tensor", PREVIOUS, **options)


@pytest.mark.parametrize("framework", MAKERS)
def test_named_tensors(framework: str) -> None:
    make, held = MAKERS[framework], []
    for dtype in DTYPES:
        for shape in [(), (0, 2), (3, 2), (3, 2), (1 << 18,), (1 << 18,)]:
            wanted = np.full(shape, len(held) % 5).astype(dtype)
            held.append((pass_on(make(wanted)), wanted))
    for found, wanted in held:
        assert isinstance(found, type(make(0))) and found.dtype == make(wanted).dtype
        assert np.array_equal(found.numpy() if framework == "tensorflow" else found, wanted)


@pytest.mark.parametrize("framework", MAKERS)
def test_a_result_is_the_memory_that_was_written(framework: str) -> None:
    make = MAKERS[framework]
    verbatim.isend("tensor", np.ones(1 << 18, np.float32), NEXT)
    receiving = verbatim.ireceive("tensor", PREVIOUS, like=make(0))
    assert _views.view_of(receiving.wait(), framework).address == receiving._arrival.wait()[0].address


@pytest.mark.parametrize("framework", MAKERS)
def test_lists(framework: str) -> None:
    tensors = [MAKERS[framework](np.full(length, 2 * RANK).astype(dtype)) for dtype in DTYPES[4:] for length in (3, 5)]
    for results, wanted in ((verbatim.allreduce(tensors, "mean"), SIZE - 1), (verbatim.broadcast(tensors, 1), 2)):
        assert [(result.dtype, result.shape) for result in results] == [(each.dtype, each.shape) for each in tensors]
        assert all((np.asarray(result) == wanted).all() for result in results)
    assert all((np.asarray(tensor) == 2 * RANK).all() for tensor in tensors)


def test_variables_other_frameworks_and_bad_input() -> None:
    assert isinstance(pass_on(tf.Variable([RANK]), like=jnp.zeros(1)), jax.Array)
    assert pass_on(jnp.ones(2, jnp.bfloat16), like=np.zeros(1)).dtype == jnp.bfloat16
    assert pass_on(keras.Variable([1.0 * RANK])).numpy() == PREVIOUS
    for out in (tf.zeros(1), jnp.zeros(1)):
        with pytest.raises(TypeError, match="must never change"):
            verbatim.receive("tensor", 0, out=out)
    with pytest.raises(TypeError, match="string cannot travel"):
        verbatim.send("tensor", tf.constant("a"), 0)
    with pytest.raises(TypeError, match="inside tf.function"):
        tf.function(lambda tensor: verbatim.send("tensor", tensor, 0))(tf.zeros(1))
    with pytest.raises(TypeError, match="Keras optimiser"):
        verbatim.tensorflow.distribute("sgd")


@each_mode
def test_gradients_are_averaged(mode: object) -> None:
    @mode
    def average(value: tf.Tensor) -> list:
        sparse = tf.IndexedSlices(tf.ones((1, 1)) * SIZE, tf.constant([RANK]), tf.constant([SIZE, 1]))
        first = verbatim.tensorflow.average_gradients([value, None, sparse])
        return first + verbatim.tensorflow.average_gradients([tf.fill([1 << 17], value)])

    for step in range(10):
        scalar, none, dense, large = average(tf.constant(2.0 * RANK + step))
        assert scalar == SIZE - 1 + step and none is None and dense.numpy().tolist() == [[1]] * SIZE
        assert (large.numpy() == SIZE - 1 + step).all()


@each_mode
def test_variables_are_broadcast(mode: object) -> None:
    variables = [tf.Variable(RANK), tf.Variable(np.full(1 << 17, 1.0 * RANK)), keras.Variable([1.0 * RANK])]
    mode(lambda: verbatim.tensorflow.broadcast_variables(variables, 1))()
    assert all((variable.numpy() == 1).all() for variable in variables)


@each_mode
def test_all_ranks_skip_a_step_that_overflows_on_one(mode: object) -> None:
    variable = keras.Variable([0.0])
    inner = verbatim.tensorflow.distribute(keras.optimizers.SGD(1.0))
    optimizer = keras.mixed_precision.LossScaleOptimizer(inner, initial_scale=2.0)
    optimizer.build([variable])
    step = mode(lambda gradient: optimizer.apply_gradients([(gradient, variable)]))
    step(tf.constant([np.inf if RANK == 1 else 100.0]))
    step(tf.constant([2.0 * RANK]))
    assert variable.numpy() == 1 - SIZE


@each_mode
def test_the_optimiser_averages_once(mode: object) -> None:
    variable = keras.Variable([0.0])
    optimizer = verbatim.tensorflow.distribute(verbatim.tensorflow.distribute(keras.optimizers.SGD(1.0)))
    mode(lambda: optimizer.apply_gradients([(tf.constant([2.0 * RANK]), variable)]))()
    assert variable.numpy() == 1 - SIZE and type(optimizer).__base__ is keras.optimizers.SGD
