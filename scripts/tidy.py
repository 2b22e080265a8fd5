"""Runs clang-tidy on the project's sources, skipping those that have passed before with the same content."""

import hashlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY = "clang-tidy-22"  # The first version that does not spend most of its time in system headers.
ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build" / "tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "fuselens-tidy"


@cache
def includes(file: Path) -> list[Path]:
    names = re.findall(r'^#include "(.+\.h)"', file.read_text(), re.MULTILINE)
    return [ROOT / name for name in names if (ROOT / name).is_file()]


def fingerprint(source: Path, command: str, setup: str) -> str:
    """Covers the source, the project headers that it reaches, its flags, the checks and the tool."""
    files = [source]
    for file in files:
        files += [header for header in includes(file) if header not in files]
    content = [setup, command.replace(str(ROOT), ""), *(file.read_text() for file in files)]
    return hashlib.sha256("\0".join(content).encode()).hexdigest()


def check(source: Path, command: str, setup: str) -> bool:
    verdict = PASSED / fingerprint(source, command, setup)
    if verdict.exists():
        return True
    with tempfile.TemporaryDirectory() as generated:
        # What moc writes is not ours to lint, so an empty file stands in for it.
        (Path(generated) / f"{source.stem}.moc").touch()
        words = [TIDY, "--quiet", f"-p={BUILD}", f"--extra-arg=-I{generated}", str(source)]
        done = subprocess.run(words, capture_output=True, text=True)
    if done.returncode == 0:
        verdict.touch()
    else:
        print(done.stdout or done.stderr, end="", flush=True)
    return done.returncode == 0


def main(wanted: list[str]) -> int:
    PASSED.mkdir(parents=True, exist_ok=True)
    setup = subprocess.check_output([TIDY, "--version"], text=True) + (ROOT / ".clang-tidy").read_text()
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in entries}
    folders = [ROOT / name for name in wanted] or [ROOT]
    sources = [file for file in commands if BUILD not in file.parents and any(map(file.is_relative_to, folders))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        clean = sum(pool.map(lambda source: check(source, commands[source], setup), sources))
    print(f"clang-tidy: {clean} of {len(sources)} files are clean")
    return 0 if 0 < clean == len(sources) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
