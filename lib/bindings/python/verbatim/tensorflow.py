"""Data-parallel training with TensorFlow and Keras. All of it works eagerly and inside `tf.function`."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

import verbatim


def _on_tensors(collective: Callable[[list[Any]], list[Any]], tensors: Sequence[Any]) -> list[Any]:
    """In a graph it is one stateful operation, and TensorFlow runs those in the program's order on every rank."""
    dense = [tf.convert_to_tensor(tensor) for tensor in tensors]
    if tf.executing_eagerly() or not dense:
        return collective(dense) if dense else []
    results = tf.py_function(lambda *values: collective(list(values)), dense, [tensor.dtype for tensor in dense])
    for result, tensor in zip(results, dense, strict=True):
        result.set_shape(tensor.shape)
    return list(results)


def average_gradients(gradients: Sequence[Any]) -> list[Any]:
    """The mean of each over all ranks. None stays None, and sparse gradients become dense."""
    present = [gradient for gradient in gradients if gradient is not None]
    means = iter(_on_tensors(lambda tensors: verbatim.allreduce(tensors, "mean"), present))
    return [None if gradient is None else next(means) for gradient in gradients]


def broadcast_variables(variables: Sequence[Any], root: int = 0) -> None:
    """Gives the variables on every rank the values that they have on the root."""
    values = _on_tensors(lambda tensors: verbatim.broadcast(tensors, root), variables)
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)


def distribute(optimizer: Any) -> Any:
    """Makes a Keras optimiser average its gradients over all ranks before it applies them, and returns it."""
    base = type(optimizer)
    if not isinstance(optimizer, tf.keras.optimizers.Optimizer):
        raise TypeError(f"this takes a Keras optimiser, such as keras.optimizers.SGD(), not a {base.__name__}")
    if getattr(base, "_averages_gradients", False):
        return optimizer

    def apply(self: Any, grads: Sequence[Any], trainable_variables: Sequence[Any] | None = None) -> Any:
        means = grads if getattr(_scaling, "has_averaged", False) else average_gradients(list(grads))
        return base.apply(self, means, trainable_variables)

    # Under its old name and module, a saved model loads without this package.
    members = {"apply": apply, "_averages_gradients": True, "__module__": base.__module__}
    optimizer.__class__ = type(base.__name__, (base,), members)
    return optimizer


# Under mixed precision, Keras wraps an optimiser in one that skips the steps whose gradients overflow. All ranks must
# skip the same, so that one has to see the means. Keras makes it out of our sight, hence the change to its class.
_Scaler = tf.keras.mixed_precision.LossScaleOptimizer
_plain_apply = _Scaler.apply
_scaling = threading.local()


def _apply_scaled(self: Any, grads: Sequence[Any], trainable_variables: Sequence[Any] | None = None) -> Any:
    if not getattr(self.inner_optimizer, "_averages_gradients", False):
        return _plain_apply(self, grads, trainable_variables)
    _scaling.has_averaged = True
    try:
        return _plain_apply(self, average_gradients(list(grads)), trainable_variables)
    finally:
        _scaling.has_averaged = False


_Scaler.apply = _apply_scaled
