"""Named tensors between two hosts of the lab. The counters must show one write for each, from and to its own place."""

import numpy as np

import verbatim

rank = verbatim.rank()
other = 1 - rank
assert verbatim.local_rank() == 0
values = np.arange(1 << 17, dtype=np.float32)
strided = np.zeros((16, 2 << 13), np.float32)[:, : 1 << 13]

for step in range(7):
    if step == 4:
        before = verbatim.counters()
    arriving = verbatim.ireceive("plain", other), verbatim.ireceive("strided", other, out=strided)
    verbatim.send("ready", np.zeros(1), other)
    verbatim.receive("ready", other)
    verbatim.send("plain", values + step, other)
    verbatim.send("strided", np.tile((values - step).reshape(16, -1), 2)[:, : 1 << 13], other)
    assert np.array_equal(arriving[0].wait(), values + step)
    assert np.array_equal(arriving[1].wait().ravel(), values - step)

counts = {key: count - before.get(key, 0) for key, count in verbatim.counters().items() if count > before.get(key, 0)}
print(f"rank {rank}: {counts}")
# A staging copy would show as the hybrid protocol, or as the pipeline, gather or scatter scheme.
messages = {key: count for key, count in counts.items() if key.startswith("sent_")}
assert messages == {
    "sent_verbs_eager_contiguous": 3,
    "sent_verbs_receiver_contiguous": 3,
    "sent_verbs_receiver_direct": 3,
}
assert verbatim.allreduce([values])[0][-1] == 2 * values[-1]
