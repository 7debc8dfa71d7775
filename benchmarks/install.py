"""Installs newstape as a stranger would, and runs the demo and `newstape up` from each install.

    python -m benchmarks.install [wheel] [git]

Each install is a new environment outside the checkout. Run as root, the commands run as `nobody`,
who must be able to execute this Python; name another with NEWSTAPE_TEST_PYTHON.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).parent.parent.resolve()


def requirement(source: str, scratch: Path) -> str:
    if source == "git":
        return f"git+{CHECKOUT.as_uri()}"
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", scratch, CHECKOUT], check=True)
    return str(next(scratch.glob("*.whl")))


def as_stranger(folder: Path) -> dict[str, Any]:
    folder.mkdir()
    environment = {name: value for name, value in os.environ.items() if "NEWSTAPE" not in name}
    options = {"cwd": folder, "env": environment | {"HOME": str(folder)}, "text": True}
    if os.geteuid() != 0:
        return options
    shutil.chown(folder, "nobody")
    return options | {"user": "nobody", "group": "nogroup", "extra_groups": []}


def try_install(source: str, scratch: Path) -> None:
    scratch.chmod(0o755)
    python = os.environ.get("NEWSTAPE_TEST_PYTHON", sys.executable)
    subprocess.run([python, "-m", "venv", scratch / "venv"], check=True)
    pip = [scratch / "venv/bin/pip", "install", "--quiet", "-c", CHECKOUT / "constraints.txt"]
    subprocess.run([*pip, requirement(source, scratch)], check=True)

    newstape, stranger = scratch / "venv/bin/newstape", as_stranger(scratch / "user")
    started = time.monotonic()
    subprocess.run([newstape, "demo"], check=True, **stranger)
    seconds = time.monotonic() - started
    command = [newstape, "up", "--port", "0", "--home", ".newstape/demo"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, **stranger) as up:
        came_up = any("is up" in line for line in up.stdout or ())
        up.terminate()
        up.communicate()
    if not came_up or up.returncode:
        sys.exit(f"{source}: newstape up failed")
    print(f"{source}: the demo ran in {seconds:.0f} s, and newstape up started and stopped.")


if __name__ == "__main__":
    for source in sys.argv[1:] or ["wheel", "git"]:
        with tempfile.TemporaryDirectory() as scratch:
            try_install(source, Path(scratch))
