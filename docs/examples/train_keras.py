"""Data-parallel training with Keras. Start it with mpiexec or srun. An argument names a file for the model."""

import sys

import keras
import numpy as np

import verbatim
import verbatim.tensorflow

rank, size = verbatim.rank(), verbatim.size()
generator = np.random.default_rng(0)
inputs = generator.standard_normal((240, 16), np.float32)
targets = inputs @ generator.standard_normal((16, 1), np.float32)

keras.utils.set_random_seed(rank)
model = keras.Sequential([keras.Input((16,)), keras.layers.Dense(64, "tanh"), keras.layers.Dense(1)])
model.compile(verbatim.tensorflow.distribute(keras.optimizers.SGD(0.02, momentum=0.5)), "mse", jit_compile=False)
verbatim.tensorflow.broadcast_variables(model.variables)

# The ranks share each batch of 60.
history = model.fit(inputs[rank::size], targets[rank::size], batch_size=60 // size, epochs=10, shuffle=False, verbose=0)

(losses,) = verbatim.allreduce([np.array(history.history["loss"])], "mean")
if rank == 0:
    print(f"{size} ranks brought the loss from {losses[0]:.1f} to {losses[-1]:.1f}")
    if len(sys.argv) > 1:
        model.save(sys.argv[1])
