"""The commands that start the benchmarks' own Java programs."""

import os
from functools import cache
from pathlib import Path

from benchmarks import runs
from benchmarks.report import progress

ROOT = Path(__file__).parents[2]
BASELINE = ROOT / "scripts/benchmarks/baseline"
MAVEN = ["mvn", "--batch-mode", "--quiet", "-Dquick"]


def executable() -> str:
    """The JDK that scripts/urutau would use."""
    home = os.environ.get("JAVA_HOME")
    return f"{home}/bin/java" if home else "java"


def baseline(main: str, options: list[str]) -> list[str]:
    """Starts a class of the baseline's project. It inlines as the JVM does by default."""
    return [
        executable(),
        f"@{ROOT}/scripts/jvm.options",
        "-Dfile.encoding=UTF-8",
        "-XX:+UseParallelGC",
        *options,
        f"--class-path={_baseline_class_path()}",
        f"io.urutau.baseline.{main}",
    ]


@cache
def _baseline_class_path() -> str:
    jar = BASELINE / "target/baseline.jar"
    sources = [ROOT / "pom.xml", BASELINE / "pom.xml", *BASELINE.glob("src/**/*")]
    if not jar.exists() or any(each.stat().st_mtime > jar.stat().st_mtime for each in sources):
        progress("building the baseline")
        jar.parent.mkdir(exist_ok=True)
        jar.unlink(missing_ok=True)
        build = [*MAVEN, "-Dmaven.test.skip", "--file", BASELINE / "pom.xml", "package"]
        runs.complete("Maven", build, jar.with_name("build.log"))
    resolved = jar.with_name("libraries.classpath").read_text()
    return f"{jar}:{resolved}:{jar.with_name('libraries')}/*"
