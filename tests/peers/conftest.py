"""What the peer tests share. scripts/test-peers runs them."""
import json
import os
import subprocess
from pathlib import Path

import pytest
import torch

ROOT = Path(__file__).resolve().parents[2]


class Program:
    """The built fuselens."""

    def __init__(self, path):
        self.path = path

    def __call__(self, *words, exits=(0,)):
        done = subprocess.run([self.path, *map(str, words)], capture_output=True, text=True, timeout=120,
                              stdin=subprocess.DEVNULL)
        assert done.returncode in exits, f"{words[0]} exited {done.returncode}: {done.stderr}{done.stdout}"
        return done

    def json(self, *words, exits=(0,)):
        return json.loads(self(*words, "--json", exits=exits).stdout)


@pytest.fixture(scope="session")
def fuselens():
    path = Path(os.environ.get("FUSELENS", ROOT / "build/bin/fuselens"))
    assert path.is_file(), f"{path} is not built; run scripts/test --peers"
    return Program(path)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)
    torch.set_num_threads(1)
