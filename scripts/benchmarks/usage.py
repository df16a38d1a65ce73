"""Reads a live process's use of resources from Linux's /proc."""

import os
import re
from contextlib import suppress
from pathlib import Path

BLOCK_BYTES = 512


def cpu_seconds(pid: int) -> float:
    """The user and system time of all its threads."""
    return _seconds(_status(Path(f"/proc/{pid}"))[11:13])


def family_cpu_seconds(pid: int) -> float:
    """The user and system time of the process and its children, those that have ended included."""
    while True:
        own = _status(Path(f"/proc/{pid}"))[11:15]
        ticks = own.copy()
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                status = _status(process)
                if int(status[1]) == pid:
                    ticks += status[11:15]
        # A child that has ended meanwhile may be missing from both counts.
        if _status(Path(f"/proc/{pid}"))[13:15] == own[2:]:
            return _seconds(ticks)


def _status(process: Path) -> list[str]:
    """The fields of its `stat` file that follow the program's name."""
    return (process / "stat").read_text().rpartition(")")[2].split()


def _seconds(ticks: list[str]) -> float:
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def peak_resident_bytes(pid: int) -> int:
    [kibibytes] = re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(kibibytes) * 1024


def written_bytes(pid: int) -> int:
    """The bytes that the process has written to files and sockets."""
    [count] = re.findall(r"wchar: (\d+)", Path(f"/proc/{pid}/io").read_text())
    return int(count)


def open_bytes(pid: int, folder: Path) -> int:
    """The disk space of the files that it has open in the folder, unlinked ones included."""
    blocks = {}
    for descriptor in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            if descriptor.readlink().is_relative_to(folder.resolve()):
                status = descriptor.stat()
                blocks[status.st_ino] = status.st_blocks
    return sum(blocks.values()) * BLOCK_BYTES
