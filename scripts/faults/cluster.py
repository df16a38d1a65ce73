"""A Flink session cluster of separate processes."""

import os
from pathlib import Path
from typing import Any

from benchmarks import api, java, servers
from benchmarks.api import call
from benchmarks.servers import LOOPBACK
from faults.processes import Process

JOB_MANAGER = "org.apache.flink.runtime.entrypoint.StandaloneSessionClusterEntrypoint"
TASK_MANAGER = "org.apache.flink.runtime.taskexecutor.TaskManagerRunner"
CLIENT = "org.apache.flink.client.cli.CliFrontend"
WORKERS = 2

CONFIGURATION = """
jobmanager.rpc.address: {host}
jobmanager.rpc.port: {rpc}
jobmanager.bind-host: {host}
rest.address: {host}
rest.bind-address: {host}
rest.port: {rest}
taskmanager.host: {host}
taskmanager.bind-host: {host}
taskmanager.numberOfTaskSlots: 6
taskmanager.load-balance.mode: SLOTS
taskmanager.cpu.cores: 1
taskmanager.memory.framework.heap.size: 128m
taskmanager.memory.framework.off-heap.size: 128m
taskmanager.memory.task.heap.size: 896m
taskmanager.memory.task.off-heap.size: 0m
taskmanager.memory.managed.size: 0m
taskmanager.memory.network.min: 128m
taskmanager.memory.network.max: 128m
taskmanager.memory.jvm-metaspace.size: 384m
taskmanager.memory.jvm-overhead.min: 192m
taskmanager.memory.jvm-overhead.max: 192m
heartbeat.interval: 1s
heartbeat.timeout: 10s
cluster.registration.error-delay: 1s
cluster.registration.max-timeout: 2s
"""

LOGGING = """
rootLogger.level = INFO
rootLogger.appenderRef.out.ref = out
appender.out.type = Console
appender.out.name = out
appender.out.layout.type = PatternLayout
appender.out.layout.pattern = %d{HH:mm:ss.SSS} %-5p %c{1.} %m%n
"""


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.port = servers.unused_port()
        self.members: dict[str, Process] = {}
        self._folder = folder
        (folder / "log4j2.properties").write_text(LOGGING)
        (folder / "config.yaml").write_text(
            CONFIGURATION.format(host=LOOPBACK, rpc=servers.unused_port(), rest=self.port)
        )

    @property
    def manager(self) -> Process:
        return self.members["jobmanager"]

    @property
    def workers(self) -> list[Process]:
        return [self.members[f"taskmanager-{number}"] for number in range(WORKERS)]

    def start_missing(self) -> None:
        roles = {f"taskmanager-{number}": TASK_MANAGER for number in range(WORKERS)}
        for name, main in {"jobmanager": JOB_MANAGER, **roles}.items():
            if name not in self.members or not self.members[name].alive:
                self.members[name] = self._java(name, main, "--configDir", self._folder)
        self.manager.await_start(lambda: bool(call(self.port, "/overview")))

    def flink(self, *arguments: str | Path) -> Process:
        return self._java("client", CLIENT, *arguments)

    def jobs(self, name: str) -> list[dict[str, Any]]:
        """Oldest first."""
        jobs = call(self.port, "/jobs/overview").get("jobs", [])
        named = (job for job in jobs if job["name"] == name)
        return sorted(named, key=lambda job: job["start-time"])

    def close(self) -> None:
        for member in self.members.values():
            member.end()

    def _java(self, name: str, main: str, *arguments: str | Path) -> Process:
        provided = (java.ROOT / "job/target/provided.classpath").read_text().strip()
        command = [
            java.executable(),
            f"@{java.ROOT}/scripts/jvm.options",
            # The limits that the docs ask for, and the cheapest JVM: these processes start often.
            *("-Xmx1g", "-XX:MaxMetaspaceSize=384m", "-XX:MaxDirectMemorySize=256m"),
            *("-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:MetaspaceSize=192m"),
            "-XX:ReservedCodeCacheSize=240m",
            f"-Djava.io.tmpdir={self._folder}",
            f"-Dlog4j.configurationFile={self._folder}/log4j2.properties",
            f"--class-path={provided}",
            main,
            *arguments,
        ]
        variables = {"FLINK_CONF_DIR": str(self._folder)} | api.ENVIRONMENT
        return Process(command, self._folder / f"{name}.log", env=os.environ | variables)
