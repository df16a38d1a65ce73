"""Injects faults into a running cluster, and checks every snapshot that it publishes."""

import argparse
import itertools
import os
import random
import shutil
import signal
import sys
import tempfile
import time
from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks import java, runs
from benchmarks.errors import BenchmarkError
from benchmarks.report import median_and_max, print_table, progress
from faults import safeguards, soak
from faults.faults import KINDS, Faults
from faults.stage import Stage


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/chaos",
        description=__doc__,
        epilog="scripts/chaos --storm [ROUNDS [SEED]] runs the storm of migrations instead.",
    )
    add = parser.add_argument
    add("--faults", type=int, default=200, help="how many, one after another (200)")
    add("--only", nargs="+", choices=KINDS, default=[], metavar="FAULT", help=", ".join(KINDS))
    add("--soak", type=float, metavar="MINUTES", help="watch resources instead, with no faults")
    add("--seed", type=int, default=random.randrange(1_000_000), help="of faults and traffic")
    add("--without", choices=safeguards.SAFEGUARDS, help="take this out of the jar first")
    return parser.parse_args()


def _campaign(stage: Stage, options: argparse.Namespace, folder: Path) -> None:
    for pipeline in stage.pipelines:
        pipeline.take_savepoint(folder / f"{pipeline.database.name}-savepoint")
    faults = Faults(stage, options.seed)
    recoveries = defaultdict[str, list[float]](list)
    try:
        for number, name in enumerate(itertools.islice(faults.deal(options.only), options.faults)):
            checked = sum(audit.checked for audit in stage.audits)
            progress(f"fault {number + 1}: {name}, after {checked} snapshots")
            faults.strike(name)
            healed = time.monotonic()
            stage.await_recovery()
            recoveries[name].append(time.monotonic() - healed)
    finally:
        if recoveries:
            print_table(
                [
                    {
                        "fault": name,
                        "survived": str(len(seconds)),
                        "seconds to recover, median / most": median_and_max(seconds),
                    }
                    for name, seconds in sorted(recoveries.items())
                ]
            )
        print(f"Faults survived: {sum(map(len, recoveries.values()))}")


def _run(options: argparse.Namespace, folder: Path) -> None:
    runs.complete("The build", [os.environ["URUTAU_LAUNCHER"], "version"], folder / "build.log")
    jar = java.ROOT / "job/target/urutau-job.jar"
    if options.without:
        jar = safeguards.without(options.without, jar, folder)
    with ExitStack() as stack:
        stage = Stage(stack, folder, jar, options.seed)
        if options.soak:
            soak.soak(stage, options.soak)
        else:
            _campaign(stage, options, folder)
        stage.finish()
        if options.soak:
            soak.write_beside(stage)
        stage.require_health()
        checked = sum(audit.checked for audit in stage.audits)
        compactions = sum(audit.compactions for audit in stage.audits)
        if not compactions and (options.soak or options.faults >= 20):
            raise BenchmarkError("no compaction has landed")
        print(f"Snapshots checked: {checked}, of which {compactions} are compactions. None wrong.")
        counts = sum((pipeline.traffic.counts for pipeline in stage.pipelines), Counter())
        print("Traffic:", ", ".join(f"{count} {what}" for what, count in counts.most_common()))


def main() -> None:
    options = _options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    folder = Path(tempfile.mkdtemp(prefix="urutau-chaos-"))
    # Postgres runs as another user, in a folder of its own below.
    folder.chmod(0o711)
    progress(f"seed {options.seed}, in {folder}")
    try:
        _run(options, folder)
    except (BenchmarkError, KeyboardInterrupt) as failure:
        sys.exit(f"chaos: {str(failure) or 'interrupted'}\nThe logs and the lake stay in {folder}")
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
