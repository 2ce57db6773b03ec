"""Load from wrk, with a different body in each request."""

import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

_SCRIPT = """
local requests, turn = {}, 0
function init(args)
  for n = 1, tonumber(args[2]) do
    local file = io.open(args[1] .. "/" .. n, "rb")
    requests[n] = wrk.format("POST", nil, {["Content-Type"] = args[3]}, file:read("*a"))
    file:close()
  end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(summary, latency)
  local e = summary.errors
  print(summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
        e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Load(NamedTuple):
    """Requests a second, and the 99th percentile of their latency in milliseconds."""

    rate: float
    p99: float


def wrk(
    url: str,
    bodies: Sequence[bytes],
    connections: int,
    seconds: int,
    content_type: str = "application/json",
) -> Load:
    """Post the bodies in turn. Any failed request is an error."""
    with tempfile.TemporaryDirectory() as folder:
        for n, body in enumerate(bodies, 1):
            Path(folder, str(n)).write_bytes(body)
        (script := Path(folder, "script.lua")).write_text(_SCRIPT)
        command = f"wrk -t 1 -c {connections} -d {seconds}s --timeout 30s -s".split()
        command += [str(script), url, "--", folder, str(len(bodies)), content_type]
        output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    rate, p99, failures = map(float, output.splitlines()[-1].split())
    if failures:
        raise RuntimeError(f"{failures:.0f} requests to {url} failed")
    return Load(rate, p99)
