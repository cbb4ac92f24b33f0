"""Bytes as a network may deliver them."""

from itertools import pairwise


def split(data, rng):
    cuts = sorted(rng.sample(range(1, len(data)), rng.randrange(len(data) // rng.choice([1, 5, 20]))))
    return [data[start:end] for start, end in pairwise([0, *cuts, len(data)])]
