"""The same operations in MiniSom and somoclu, on one thread. They are slow, so they get fewer samples."""

from collections.abc import Iterator

import somoclu
from baselines import LEARNING_RATE, SIGMA, Array, Benchmark
from minisom import MiniSom

SOMOCLU_EPOCH_COUNT = 2


def iter_benchmarks(samples: Array, codebook: Array, side: int, is_toroidal: bool) -> Iterator[Benchmark]:
    feature_count = samples.shape[1]
    queries = samples[:100]
    batch = samples[: 1000 if feature_count > 100 else 5000]

    # MiniSom has no toroidal grid.
    minisom = MiniSom(side, side, feature_count, sigma=SIGMA, learning_rate=LEARNING_RATE)
    minisom.get_weights()[:] = codebook.reshape(side, side, -1)
    yield Benchmark("bmu", "MiniSom", len(batch), lambda: minisom.quantization(batch))
    yield Benchmark("single", "MiniSom", len(queries), lambda: [minisom.winner(query) for query in queries])
    yield Benchmark("umatrix", "MiniSom", 1, minisom.distance_map)
    yield Benchmark("online", "MiniSom", len(queries), lambda: minisom.train(queries, len(queries)))

    def train_somoclu() -> None:
        map_type = "toroid" if is_toroidal else "planar"
        som = somoclu.Somoclu(side, side, initialcodebook=codebook.copy(), maptype=map_type)
        # The standard deviation of somoclu's Gaussian is half of its radius.
        som.train(batch, epochs=SOMOCLU_EPOCH_COUNT, radius0=2 * SIGMA, radiusN=2 * SIGMA - 0.01)

    yield Benchmark("batch", "somoclu", SOMOCLU_EPOCH_COUNT * len(batch), train_somoclu)
