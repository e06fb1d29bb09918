"""Print the table of ratios."""

import argparse
import importlib
import pkgutil

from benchmarks import speed


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(speed.__path__) if module.name not in ("row", "__main__")]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Any of {', '.join(names)}. Default: all.")
    chosen = parser.parse_args().names or names
    print("| Work | Peer | Ours | Peer's | Ratio | Target |\n|---|---|---|---|---|---|")
    for name in chosen:
        for row in importlib.import_module(f"{speed.__name__}.{name}").measure():
            print(row.markdown(), flush=True)


main()
