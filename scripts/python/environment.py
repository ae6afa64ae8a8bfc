"""The scripts' virtual environment, which lives in the cache folder and grows on demand.

This module runs before anything is installed, so it uses only the standard library.
"""

from __future__ import annotations

import importlib
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NoReturn

USER_CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
CACHE = Path(os.environ.get("TENREC_CACHE") or USER_CACHE / "tenrec").resolve()
ENVIRONMENT = CACHE / "python"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
REQUIREMENTS = Path(__file__).parent / "requirements"
# The versions for which the pinned packages have wheels.
PYTHON_VERSIONS = ("3.11", "3.12", "3.13", "3.14")
# sysexits.h's EX_UNAVAILABLE.
UNAVAILABLE = 69


def exit_unavailable(message: str) -> NoReturn:
    """Ends with the status by which tests tell a missing tool or network from a broken script."""
    print(message, file=sys.stderr)
    sys.exit(UNAVAILABLE)


def suitable_interpreter() -> str:
    if f"{sys.version_info.major}.{sys.version_info.minor}" in PYTHON_VERSIONS:
        return sys.executable
    for version in PYTHON_VERSIONS:
        if interpreter := shutil.which(f"python{version}"):
            return interpreter
    exit_unavailable(f"These scripts need Python {PYTHON_VERSIONS[0]} to {PYTHON_VERSIONS[-1]} on PATH.")


def pinned_packages(requirements: Path) -> list[str]:
    """Lists a requirements file's pins, with those of the files that it includes."""
    packages: list[str] = []
    for line in requirements.read_text().splitlines():
        if line.startswith("-r "):
            packages += pinned_packages(requirements.parent / line.removeprefix("-r "))
        elif line and not line.startswith("#"):
            packages.append(line)
    return packages


def set_up(command: list[str | Path], advice: str) -> None:
    # Standard output is left to the script, whose caller may parse it.
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
        exit_unavailable(f"Could not set up {ENVIRONMENT}. {advice}")


def pip_install(*arguments: str | Path) -> None:
    options = ["--quiet", "--no-compile", "--only-binary=:all:"]
    set_up([PYTHON, "-m", "pip", "install", *options, *arguments], "pip's message above says why.")


def download_wheel(requirement: str, folder: Path, *more_options: str) -> Path:
    """For the files in a package that isn't to be installed."""
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--dest={folder}", *more_options]
    command = [sys.executable, "-m", "pip", "download", *options, requirement]
    if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
        exit_unavailable(f"Could not download {requirement}. pip's message above says why.")
    return next(folder.glob("*.whl"))


def is_stamped(stamp: Path, packages: list[str]) -> bool:
    return stamp.exists() and stamp.read_text().splitlines() == packages


def install(group: str) -> None:
    """Makes sure that the environment exists and holds requirements/<group>.txt."""
    packages = pinned_packages(REQUIREMENTS / f"{group}.txt")
    stamp = ENVIRONMENT / f"installed-{group}.txt"
    if is_stamped(stamp, packages):
        return
    print(f"Installing the Python packages for '{group}' into {ENVIRONMENT}", file=sys.stderr)
    if not PYTHON.with_stem("pip").exists():
        set_up(
            [suitable_interpreter(), "-m", "venv", "--clear", ENVIRONMENT],
            "On Debian, install python3-venv.",
        )
    pip_install(*packages)
    stamp.write_text("\n".join(packages))
    importlib.invalidate_caches()


def overlay(name: str) -> Path:
    """Installs requirements/overlays/<name>.txt, whose pins clash with the environment's, in a folder of its own.

    A process with that folder on PYTHONPATH finds those packages first, and shares the rest, such as PyTorch.
    """
    packages = pinned_packages(REQUIREMENTS / "overlays" / f"{name}.txt")
    folder = ENVIRONMENT / "overlays" / name
    stamp = folder / "installed.txt"
    if not is_stamped(stamp, packages):
        shutil.rmtree(folder, ignore_errors=True)
        pip_install("--no-deps", "--target", folder, *packages)
        stamp.write_text("\n".join(packages))
    return folder
