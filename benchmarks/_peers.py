"""Environments of their own for the programs that tailwise is compared with."""

import subprocess
import venv
from pathlib import Path

FOLDER = Path(__file__).parent / ".peers"


def peer_bin(name: str, *packages: str) -> Path:
    """The ``bin`` folder of an environment with these packages, installed on first use."""
    home = FOLDER / name
    record, wanted = home / "installed", " ".join(packages)
    if not record.exists() or record.read_text() != wanted:
        # The pip that comes with Python 3.11 fails to resolve MLServer's dependencies.
        venv.create(home, with_pip=True, clear=True, upgrade_deps=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *packages], check=True)
        record.write_text(wanted)
    return home / "bin"
