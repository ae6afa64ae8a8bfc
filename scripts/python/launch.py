"""Runs Python in the cached virtual environment, after installing a group of requirements.

Usage: python3 scripts/python/launch.py GROUP ARGUMENT...
"""

import os
import sys

import environment


def main() -> None:
    groups = sorted(path.stem for path in environment.REQUIREMENTS.glob("*.txt"))
    if len(sys.argv) < 3 or sys.argv[1] not in groups:
        sys.exit(f"{__doc__}GROUP is one of: {', '.join(groups)}")
    environment.install(sys.argv[1])
    os.execv(environment.PYTHON, [str(environment.PYTHON), *sys.argv[2:]])


if __name__ == "__main__":
    main()
