"""Installs each peer apart from Assay and from the others: their dependencies conflict."""

import subprocess
import sys
from pathlib import Path

from benchmarks.failure import Failure
from benchmarks.stage import ROOT

VERSIONS = {
    "Sidemantic": "0.13.0",
    "MetricFlow": "0.214.0",
    "SchemaBrain": "0.6.0",
    "Presidio": "2.2.366",
    "datafog-core": "0.4.4",
}
# Where it is not the name in lower case.
PACKAGES = {"Presidio": "presidio-analyzer"}
INSTALL_SECONDS = 900


def python_with(peer: str) -> Path:
    requirement = f"{PACKAGES.get(peer, peer.lower())}=={VERSIONS[peer]}"
    folder = ROOT / "build" / "peers" / f"{peer.lower()}-{VERSIONS[peer]}"
    python, installed = folder / "bin" / "python", folder / "installed"
    if not (python.exists() and installed.exists()):
        print(f"Installing {requirement} into {folder.relative_to(ROOT)}", file=sys.stderr)
        try:
            _run(sys.executable, "-m", "venv", "--clear", folder)
            _run(python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", requirement)
        except subprocess.CalledProcessError as error:
            raise Failure(f"Cannot install {requirement}:\n{error.stderr}") from None
        except subprocess.TimeoutExpired:
            raise Failure(f"Cannot install {requirement}: it took over {INSTALL_SECONDS} seconds.") from None
        installed.touch()
    return python


def _run(*command: str | Path) -> None:
    subprocess.run(command, check=True, capture_output=True, text=True, timeout=INSTALL_SECONDS)
