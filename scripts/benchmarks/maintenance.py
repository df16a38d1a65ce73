"""Measures how well maintenance keeps tables healthy.

The exit status is 1 if a step fails, or if the lake's rows are not the source's.
"""

import argparse
import shutil
import signal
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmarks import busy, history, readers
from benchmarks.errors import BenchmarkError
from benchmarks.lake import Lake
from benchmarks.report import progress


def main() -> int:
    options = vars(_parser().parse_args())
    # So that SIGTERM, like Ctrl-C, stops the servers on its way out.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    command, keep = options.pop("command"), options.pop("keep", False)
    try:
        if command == "busy":
            passed = _in_new_lake(lambda lake: busy.run(lake, busy.Options(**options)), keep)
        elif command == "history":
            passed = _in_new_lake(lambda lake: history.run(lake, history.Options(**options)), keep)
        else:
            passed = readers.check(Lake(options["folder"]))
    except BenchmarkError as error:
        print(f"bench-maintenance: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0 if passed else 1


def _in_new_lake(benchmark: Callable[[Lake], bool], keep: bool) -> bool:
    folder = Path(tempfile.mkdtemp(prefix="urutau-bench-"))
    progress(f"the lake and the logs are in {folder}")
    failed = True
    try:
        failed = not benchmark(Lake(folder))
    except KeyboardInterrupt:
        failed = False
        raise
    finally:
        if keep or failed:
            progress(f"kept {folder}")
        else:
            shutil.rmtree(folder)
    return not failed


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="bench-maintenance", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str | None) -> Callable[..., argparse.Action]:
        layout = argparse.ArgumentDefaultsHelpFormatter
        return commands.add_parser(
            name, help=purpose, description=purpose, formatter_class=layout
        ).add_argument

    keep = "keep the lake and the logs, as a failure does"

    option = command("busy", busy.__doc__)
    option("--rows", type=_positive(int), default=5_000_000, help="in each table")
    option("--minutes", type=_positive(float), default=20, help="of traffic")
    option("--rate", type=_positive(int), default=2000, help="changes a second in each table")
    option("--format-version", type=int, choices=[2, 3], default=2, help="of the tables")
    option(
        "--delete-mode",
        choices=["positional", "equality"],
        default="positional",
        help="of the sink",
    )
    option("--samples", type=_positive(int), default=8, help="worst moments to scan in each table")
    option("--keep", action="store_true", help=keep)

    option = command("history", history.__doc__)
    option("--snapshots", type=_positive(int), default=60_000, help="in the long history")
    option("--seconds", type=_positive(int), default=150, help="of traffic on the long history")
    option("--rows", type=_positive(int), default=200_000, help="in the table")
    option("--rate", type=_positive(int), default=200, help="updates a second")
    option("--keep", action="store_true", help=keep)

    option = command("readers", readers.__doc__)
    option("folder", type=_kept_folder, help="one that busy has kept")
    return parser


def _positive(kind: type[int] | type[float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError(f"must be above 0, but is {text}")
        return kind(text)

    return number


def _kept_folder(text: str) -> Path:
    if not Path(text, readers.SOURCE_FILE).is_file():
        raise argparse.ArgumentTypeError(f"{text} has no {readers.SOURCE_FILE}, which busy writes")
    return Path(text).resolve()


if __name__ == "__main__":
    sys.exit(main())
