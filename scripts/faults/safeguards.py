"""Builds a jar that lacks one safeguard, to show that the campaign can fail."""

import shutil
from pathlib import Path

from benchmarks import java, runs
from benchmarks.errors import BenchmarkError

# The source file, the text that is the safeguard, and what takes its place.
SAFEGUARDS = {
    "position-check": ("CompareAndSet.java", "!present.equals(expected)", "false"),
    "copy-wait": (
        "PostgresSource.java",
        'new PostgresQueries(server).awaitOlderTransactions("copying");',
        "",
    ),
    "carry-over": ("OutputRows.java", "stretch.input().dead()", "new RoaringBitmap()"),
}


def without(safeguard: str, jar: Path, folder: Path) -> Path:
    name, text, replacement = SAFEGUARDS[safeguard]
    [original] = java.ROOT.glob(f"*/src/main/**/{name}")
    if original.read_text().count(text) != 1:
        raise BenchmarkError(f"{original} no longer has {text} once. Correct {__file__}")
    source, classes = folder / name, folder / "classes"
    source.write_text(original.read_text().replace(text, replacement))
    weakened = Path(shutil.copy(jar, folder / "weakened.jar"))
    libraries = f"{jar}:{jar.with_name('provided.classpath').read_text().strip()}"
    tool = Path(java.executable()).with_name
    for command in (
        [tool("javac"), "-proc:none", "-parameters", "-cp", libraries, "-d", classes, source],
        [tool("jar"), "--update", "--no-compress", "--file", weakened, "-C", classes, "io"],
    ):
        runs.complete(command[0].name, command, folder / "weakening.log")
    return weakened
