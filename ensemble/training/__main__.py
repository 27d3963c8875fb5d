"""Rebuild the learned estimator's weights:  python -m causal_ensemble.training FOLDER

FOLDER keeps every finished lesson and network, so a second call goes on where the first stopped.
"""

import argparse
import json
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.resources import files
from multiprocessing import get_context
from pathlib import Path

from safetensors.torch import load_file, save
from threadpoolctl import threadpool_limits

from ..competence.learned import WEIGHTS
from ..devices import resolve_device
from ..settings import DEVICES
from .fitting import store_network
from .lessons import COURSES, store_lesson
from .staleness import probe

_NETWORKS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for lessons and networks; use a new one after changing the code")
    parser.add_argument("--out", type=Path, default=str(files("causal_ensemble.competence") / WEIGHTS))
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    parser.add_argument("--device", choices=DEVICES, default="auto")
    given = parser.parse_args()
    wanted = [(course, number) for course, (count, _) in COURSES.items() for number in range(count)]
    lessons = []
    with ProcessPoolExecutor(given.workers, get_context("spawn"), threadpool_limits, (1,)) as pool:
        for done, folder in enumerate(pool.map(partial(store_lesson, root=given.folder), *zip(*wanted)), 1):
            lessons += [folder] if folder else []
            if not done % 200:
                print(f"{done} of {len(wanted)} lessons", flush=True)
        print(f"training {_NETWORKS} networks on {len(lessons)} lessons", flush=True)
        work = partial(store_network, lessons=lessons, root=given.folder, device=resolve_device(given.device))
        networks = list(pool.map(work, range(_NETWORKS)))
    weights = {f"{k}.{name}": tensor for k, path in enumerate(networks) for name, tensor in load_file(path).items()}
    given.out.write_bytes(save(weights, {"probe": json.dumps(probe()), "lessons": str(len(lessons))}))
    print(f"wrote {given.out}")


if __name__ == "__main__":
    main()
