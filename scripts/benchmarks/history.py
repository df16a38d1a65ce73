"""What does a week of snapshots cost a table's commits?"""

from dataclasses import dataclass

from benchmarks import ancestors, lag, orders, postgres, traffic
from benchmarks.keys import Mix
from benchmarks.lake import Lake
from benchmarks.orders import TABLE
from benchmarks.pipeline import Pipeline, commits
from benchmarks.postgres import Postgres
from benchmarks.report import median_and_max, print_table, progress
from benchmarks.traffic import Writer

SHORT_HISTORY_SECONDS = 50


@dataclass(frozen=True)
class Options:
    rows: int
    rate: int
    snapshots: int
    seconds: int


def run(lake: Lake, options: Options) -> bool:
    """Returns whether the lake equals the source at the end."""
    with postgres.started() as source:
        progress(f"making and copying a table of {options.rows:,} rows")
        orders.create(source, [TABLE], options.rows)
        pipeline = Pipeline(source, lake, {TABLE: {}})
        pipeline.catch_up("copy")
        ancestors.reserve(lake, TABLE, options.snapshots)

        seconds = min(options.seconds, SHORT_HISTORY_SECONDS)
        short = _stream("short", source, pipeline, lake, options, seconds)
        progress(f"lengthening the history to {options.snapshots:,} snapshots")
        ancestors.lengthen(lake, TABLE, options.snapshots)
        long = _stream("long", source, pipeline, lake, options, options.seconds)
        print()
        print_table([short, long])
        print("\nPairs are median / max. CPU is the whole JVM's, its start included.\n")

        maintain = pipeline.command("maintain", "maintain")
        maintain.require_success()
        snapshots, megabytes = _size(lake)
        print(
            f"urutau maintain took {maintain.seconds:.1f} s, and left {snapshots:,} snapshots "
            f"in {megabytes:.2f} MB of metadata."
        )
        verify = pipeline.command("verify", "verify")
    if verify.process.returncode != 0:
        print(f"urutau verify exited with {verify.process.returncode}:\n{verify.log.read_text()}")
        return False
    print("urutau verify: the lake equals the source.")
    return True


def _stream(
    step: str, source: Postgres, pipeline: Pipeline, lake: Lake, options: Options, seconds: int
) -> dict[str, str]:
    snapshots, megabytes = _size(lake)
    progress(f"streaming for {seconds} s on {snapshots:,} snapshots")
    writer = Writer(TABLE, options.rows, Mix())
    with pipeline.streaming(step) as stream:
        traffic.run(source, [writer], options.rate, seconds, stream.require_alive)
    pipeline.catch_up(f"{step}-catch-up")
    millis = [commit.millis for commit in commits(stream, TABLE)]
    return {
        "history": step,
        "snapshots": f"{snapshots:,} to {_size(lake)[0]:,}",
        "metadata MB": f"{megabytes:.2f}",
        "commits": str(len(millis) or "-"),
        "commit ms": median_and_max(millis),
        "lag s": median_and_max(lag.seconds(writer.transactions, lake.history(TABLE)), 1),
        "CPU s": f"{stream.cpu_seconds:.0f} in {stream.seconds:.0f}",
    }


def _size(lake: Lake) -> tuple[int, float]:
    """The table's snapshots, and the megabytes of its metadata file."""
    return len(lake.metadata(TABLE)["snapshots"]), lake.metadata_file(TABLE).stat().st_size / 1e6
