"""Train the model of names, the estimator, the model of links and the last stage. The same command resumes."""

import argparse
import os
import sys
from pathlib import Path

from ..destination import written_whole
from ..devices import resolve_device
from ..errors import InputError, require_range
from ..files import require_writable
from ..plain import to_plain
from ..settings import DEVICES
from ..vote.competence.weights import SHIPPED, shipped_weights
from ..vote.links import model as link_model
from ..vote.names import model as name_model
from ..vote.pool import model as pool_model
from .links.recipes import LINK_RECIPES
from .pool.recipes import POOL_RECIPES
from .recipes import FULL, RECIPES

_INSTALLED = {
    "names": name_model.SHIPPED,
    "estimator": Path(SHIPPED),
    "links": link_model.SHIPPED,
    "pool": pool_model.SHIPPED,
}
_MODELS = tuple(_INSTALLED)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m causal_ensemble.training", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="a reusable folder for votes and checkpoints")
    parser.add_argument("--recipe", choices=RECIPES, default=FULL.name, help="smoke only tests that training runs")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="of the estimator, or the model of --only; by default in DIR, and for full the installed one",
    )
    parser.add_argument("--only", choices=_MODELS, help="train this model alone")
    parser.add_argument("--workers", type=int, default=os.cpu_count() or 1, metavar="N")
    parser.add_argument("--device", choices=DEVICES, default="auto")
    return parser


def _destination(model: str, given: argparse.Namespace) -> Path:
    if given.out:
        return given.out.resolve()
    if given.recipe == FULL.name:
        return _INSTALLED[model].resolve()
    return (given.folder / f"{given.recipe}{f'-{model}' * (model != 'estimator')}.safetensors").resolve()


def _trained(model: str, given: argparse.Namespace) -> bytes:
    from .links.training import train_links
    from .names.training import train_on_all_studies
    from .pool.training import train_pool
    from .training import train

    if model == "names":
        return train_on_all_studies()
    if model == "links":
        recipe = LINK_RECIPES[given.recipe]
        return train_links(recipe, given.folder, given.workers).to_bytes(recipe=to_plain(recipe))
    if model == "pool":
        studies = POOL_RECIPES[given.recipe]
        return train_pool(studies, given.folder, given.workers).to_bytes(recipe=to_plain(studies))
    return train(RECIPES[given.recipe], given.folder, given.workers, resolve_device(given.device))


def _asked(given: argparse.Namespace) -> list[str]:
    if given.only or given.out:
        return [given.only or "estimator"]
    return [model for model in _MODELS if model != "names" or given.recipe == FULL.name]  # it needs a download


def _train(given: argparse.Namespace) -> None:
    """Each model is weighed against the vote of those before it."""
    require_range("workers", given.workers, 1, 10_000, whole=True)
    require_writable(given.folder.absolute(), "name another folder")
    destinations = {model: _destination(model, given) for model in _asked(given)}
    for out in destinations.values():
        require_writable(out.parent, "name another file with --out")
        if out.is_dir():
            raise InputError(f"{out} is a folder; name a file with --out")
    for model, out in destinations.items():
        content = _trained(model, given)
        with written_whole(out) as draft:
            draft.write_bytes(content)
        print(f"wrote {out}")
        for shipped in (name_model.shipped_name_model, shipped_weights, link_model.shipped_link_model):
            shipped.cache_clear()  # the next model must see this one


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
