"""Calls the HTTP API of a run, or of a Flink cluster."""

import json
from dataclasses import dataclass, field
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks import servers
from benchmarks.lake import NAMESPACE
from benchmarks.servers import LOOPBACK

TOKEN = "token-of-the-benchmarks"
# The variables that make a run accept that token.
ENVIRONMENT = {"URUTAU_DASHBOARD_TOKEN": TOKEN}


def call(port: int, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
    """The answer of Flink's API or a pipeline's, or nothing while that is not there."""
    request = Request(
        f"http://{LOOPBACK}:{port}{path}",
        None if body is None else json.dumps(body).encode(),
        {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"},
    )
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=30) as answer:
            return json.load(answer)
    except OSError:
        return {}


@dataclass(frozen=True)
class RunApi:
    """A run's API. Tables are named without their namespace."""

    port: int = field(default_factory=servers.unused_port)

    @property
    def option(self) -> str:
        """The option that makes a run serve it."""
        return f"--metrics-addr={LOOPBACK}:{self.port}"

    def accepts(self, action: str, table: str) -> bool:
        return bool(call(self.port, f"/api/v1/actions/{action}/{NAMESPACE}.{table}", {}).get("ok"))

    def state(self, table: str) -> str | None:
        return call(self.port, f"/api/v1/tables/{NAMESPACE}.{table}").get("state")
