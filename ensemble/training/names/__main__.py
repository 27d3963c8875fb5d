"""python -m causal_ensemble.training.names [--out FILE]"""

import argparse
import sys
from pathlib import Path

from ...destination import written_whole
from ...errors import InputError
from ...vote.names.model import SHIPPED, NameModel
from ..everyday import labelled_tables
from .corpus import real_study, training_studies
from .network import Rates
from .training import between_tiers, direction_figures, train_names
from .vocabulary import pretrained_encoder


def main() -> int:
    parser = argparse.ArgumentParser(description="Train the model of column names.")
    parser.add_argument("--out", type=Path, default=SHIPPED, metavar="FILE", help="by default the installed model")
    out = parser.parse_args().out.resolve()
    try:
        content = train_names(training_studies(), pretrained_encoder(), Rates())
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    with written_whole(out) as draft:
        draft.write_bytes(content)
    held_out = [real_study(table) for table in labelled_tables(held_out=True)]
    print(f"wrote {out}; on held-out tables: {direction_figures(between_tiers(NameModel(content), held_out))}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
