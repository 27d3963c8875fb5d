"""python -m causal_ensemble.training.links [--out FILE] [--workers N]"""

import argparse
import os
from dataclasses import asdict
from pathlib import Path

from ...destination import written_whole
from ...vote.links.model import SHIPPED
from ..parallel import mapping
from .training import Sizes, train_links


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the model of links in series.")
    parser.add_argument("--out", type=Path, default=SHIPPED, metavar="FILE", help="by default the installed model")
    parser.add_argument("--workers", type=int, default=os.cpu_count(), metavar="N")
    arguments = parser.parse_args()
    sizes = Sizes()
    with mapping(arguments.workers) as map_over:
        model = train_links(sizes, map_over)
    with written_whole(arguments.out.resolve()) as draft:
        draft.write_bytes(model.to_bytes(sizes=asdict(sizes)))
    print(f"wrote {arguments.out}; {model.pool}")


if __name__ == "__main__":
    main()
