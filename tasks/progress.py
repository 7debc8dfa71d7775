"""Progress of long work: a bar on a terminal, an occasional line anywhere else."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], object]]:
    """Yield a function that takes the number of units just finished."""
    from tqdm import tqdm

    terminal = sys.stderr.isatty()
    with tqdm(
        desc=label,
        total=total,
        leave=False,
        delay=1 if terminal else 10,
        mininterval=0.2 if terminal else 30,
        maxinterval=60,
        smoothing=0.05,
        bar_format=None if terminal else "{desc}: {n_fmt} of {total_fmt}, {remaining} left\n",
    ) as bar:
        yield bar.update
