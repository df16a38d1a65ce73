"""Measures how well maintenance keeps tables healthy.

The exit status is 1 if a step fails, or if the lake's rows are not the source's.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import busy, history, readers, tags
from benchmarks.command_line import exit_status, in_new_folder, positive
from benchmarks.lake import Lake


def main() -> bool:
    options = vars(_parser().parse_args())
    command, keep = options.pop("command"), options.pop("keep", False)
    if command == "busy":
        return in_new_folder(lambda new: busy.run(Lake(new), busy.Options(**options)), keep)
    if command == "history":
        return in_new_folder(lambda new: history.run(Lake(new), history.Options(**options)), keep)
    if command == "tags":
        return in_new_folder(lambda new: tags.run(Lake(new)), keep)
    return readers.check(Lake(options["folder"]))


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
    option("--rows", type=positive(int), default=5_000_000, help="in each table")
    option("--minutes", type=positive(float), default=20, help="of traffic")
    option("--rate", type=positive(int), default=2000, help="changes a second in each table")
    option("--format-version", type=int, choices=[2, 3], default=2, help="of the tables")
    option(
        "--delete-mode",
        choices=["positional", "equality"],
        default="positional",
        help="of the sink",
    )
    option("--samples", type=positive(int), default=8, help="worst moments to scan in each table")
    option("--keep", action="store_true", help=keep)

    option = command("history", history.__doc__)
    option("--snapshots", type=positive(int), default=60_000, help="in the long history")
    option("--seconds", type=positive(int), default=150, help="of traffic on the long history")
    option("--rows", type=positive(int), default=200_000, help="in the table")
    option("--rate", type=positive(int), default=200, help="updates a second")
    option("--keep", action="store_true", help=keep)

    option = command("tags", tags.__doc__)
    option("--keep", action="store_true", help=keep)

    option = command("readers", readers.__doc__)
    option("folder", type=_kept_folder, help="one that busy has kept")
    return parser


def _kept_folder(text: str) -> Path:
    if not Path(text, readers.SOURCE_FILE).is_file():
        raise argparse.ArgumentTypeError(f"{text} has no {readers.SOURCE_FILE}, which busy writes")
    return Path(text).resolve()


if __name__ == "__main__":
    sys.exit(exit_status("bench-maintenance", main))
