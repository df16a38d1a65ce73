"""The failures that are reported without a stack trace."""

from pathlib import Path


class BenchmarkError(Exception):
    """A step failed, so there is nothing to measure."""

    def __init__(self, message: str, log: Path | None = None) -> None:
        if log:
            ending = log.read_text(errors="replace").splitlines()[-20:]
            message = "\n".join([f"{message}. Its log ends:", *ending])
        super().__init__(message)


class CannotReadError(Exception):
    """An engine refused a table. The message is the engine's own."""
