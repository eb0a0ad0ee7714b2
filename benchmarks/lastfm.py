"""Compare the Social Filtering family on Last.fm (HetRec 2011), and print the table of docs/neighbors.md.

Usage: python -m benchmarks.lastfm FOLDER, which holds user_artists.dat and user_friends.dat.
"""

import sys
from pathlib import Path

import sqlrec

COLUMNS = ["map", "precision", "recall", "full_lists", "coverage", "head_share", "tail_share", "seconds"]


def main(folder: Path) -> None:
    with sqlrec.connect(":memory:", config=Path(__file__).with_suffix(".toml")) as rec:
        rec.load(folder / "user_artists.dat")
        rec.load(folder / "user_friends.dat", "follows")
        models = ["popular", "bigrams", *rec.config.models]
        found = rec.evaluate(models, split="random", n=10).set_index("model")
    print(f"| model | {' | '.join(COLUMNS)} |\n|{'---|' * (len(COLUMNS) + 1)}")
    for model in models:
        print(f"| `{model}` | {' | '.join(f'{value:.3f}' for value in found.loc[model, COLUMNS])} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
