"""Runs the built programs, and finds the corpus."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("NPUSCOPE_BUILD", ROOT / "build"))
SHARED = ROOT.parent / "shared"
# The sanitizers reserve terabytes of address space, so a cap on memory cannot be tried under them.
SANITIZED = "NPUSCOPE_SANITIZED" in os.environ


def run(program, arguments, status, **options):
    command = [BUILD / program, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300, **options)
    allowed = status if isinstance(status, tuple) else (status,)
    assert done.returncode in allowed, f"exit {done.returncode}\n{done.stdout[-3000:]}\n{done.stderr[-3000:]}"
    return done


def npuscope(*arguments, status=0, **options):
    """Runs npuscope, and checks its exit status against one or a tuple."""
    return run("npuscope", arguments, status, **options)


def answer(*arguments, status=0, **options):
    """The object that npuscope prints under --json."""
    return json.loads(npuscope(*arguments, "--json", status=status, **options).stdout)


def synth(*arguments):
    """Runs a generator of made-up data, and returns what it says that it wrote."""
    return json.loads(run("npuscope-synth", [*arguments, "--json"], 0).stdout)


def shared(relative):
    """A path in ../shared. Without that folder the test is skipped, except in CI."""
    if not SHARED.is_dir():
        stop = pytest.fail if "NPUSCOPE_REQUIRE_CORPUS" in os.environ else pytest.skip
        stop(f"needs ../shared/{relative}")
    return SHARED / relative


def corpus(relative):
    return shared(f"corpus/{relative}")


def read_csv(path):
    with Path(path).open(newline="", encoding="utf-8-sig", errors="replace") as file:
        return list(csv.DictReader(file))


def assert_same_rows(actual, expected, *options):
    """Compares two CSV files, allowing for the vendor's rounding noise."""
    command = ["python3", shared("tools/same_rows.py"), actual, expected, *options]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, f"{expected}\n{done.stdout}{done.stderr}"
