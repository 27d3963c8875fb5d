"""Train the learned estimator. If it is interrupted, the same command resumes it."""

import argparse
import os
import sys
from pathlib import Path

from ..destination import written_whole
from ..devices import resolve_device
from ..errors import InputError, require_range
from ..files import require_writable
from ..settings import DEVICES
from ..vote.competence.weights import SHIPPED
from .recipes import FULL, RECIPES


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m causal_ensemble.training", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a reusable folder for votes and checkpoints")
    parser.add_argument("--recipe", choices=RECIPES, default=FULL.name, help="smoke only tests that training runs")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="by default DIR/RECIPE.safetensors; for full, the installed weights"
    )
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1, metavar="N")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    return parser


def _train(given: argparse.Namespace) -> None:
    from .training import train

    recipe = RECIPES[given.recipe]
    default_out = Path(SHIPPED) if recipe is FULL else given.folder / f"{recipe.name}.safetensors"
    out = (given.out or default_out).resolve()
    require_range("workers", given.workers, 1, 10_000, whole=True)
    require_writable(given.folder.absolute(), "name another folder")
    require_writable(out.parent, "name another file with --out")
    if out.is_dir():
        raise InputError(f"{out} is a folder; name a file with --out")
    content = train(recipe, given.folder, given.workers, resolve_device(given.device))
    with written_whole(out) as draft:
        draft.write_bytes(content)
    print(f"wrote {out}")


def main() -> int:
    try:
        _train(_parser().parse_args())
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("stopped; run the same command to resume", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
