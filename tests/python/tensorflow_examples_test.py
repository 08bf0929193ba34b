"""The examples reach the parameters of one process that has the whole batch."""

import re
from pathlib import Path

import keras
import numpy as np
import pytest
from ranks import EXAMPLES, mpiexec, succeed


def has_learnt(output: str) -> bool:
    losses = re.findall(r"loss from ([\d.]+) to ([\d.]+)", output)
    return bool(losses) and all(float(last) < float(first) / 10 for first, last in losses)


@pytest.mark.parametrize("ranks", [2, 3])
def test_keras(ranks: int, tmp_path: Path) -> None:
    assert has_learnt(succeed(mpiexec(ranks, EXAMPLES / "train_keras.py", tmp_path / "model.keras")))

    generator = np.random.default_rng(0)
    inputs = generator.standard_normal((240, 16), np.float32)
    targets = inputs @ generator.standard_normal((16, 1), np.float32)
    keras.utils.set_random_seed(0)
    model = keras.Sequential([keras.Input((16,)), keras.layers.Dense(64, "tanh"), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.02, momentum=0.5), "mse")
    model.fit(inputs, targets, batch_size=60, epochs=10, shuffle=False, verbose=0)

    trained = keras.models.load_model(tmp_path / "model.keras")
    assert type(trained.optimizer) is keras.optimizers.SGD
    for found, wanted in zip(trained.get_weights(), model.get_weights(), strict=True):
        np.testing.assert_allclose(found, wanted, atol=1e-5)


def test_parameter_server(tmp_path: Path) -> None:
    for workers in (1, 2):
        assert has_learnt(succeed(mpiexec(1 + workers, EXAMPLES / "parameter_server.py", tmp_path / f"{workers}.npz")))
    for name, wanted in np.load(tmp_path / "1.npz").items():
        np.testing.assert_allclose(np.load(tmp_path / "2.npz")[name], wanted, atol=1e-5)
