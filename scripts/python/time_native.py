"""Prints, as JSON, native ONNX Runtime's version and its median time on each case."""

import argparse
import json
import statistics
import time
from pathlib import Path

import onnxruntime

import cases

FEWEST_RUNS = 3
WARM_UP_SHARE = 0.2


def median_milliseconds(case: Path, threads: int, seconds: float) -> float:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = cases.open_session(case / cases.MODEL, options)
    feeds = cases.read_feeds(case, session)

    def run_for(duration: float, fewest_runs: int) -> list[float]:
        times: list[float] = []
        deadline = time.perf_counter() + duration
        while len(times) < fewest_runs or time.perf_counter() < deadline:
            start = time.perf_counter()
            session.run(None, feeds)
            times.append(time.perf_counter() - start)
        return times

    run_for(seconds * WARM_UP_SHARE, 1)
    return statistics.median(run_for(seconds, FEWEST_RUNS)) * 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="+", type=Path)
    parser.add_argument("--threads", type=int, required=True)
    parser.add_argument("--seconds", type=float, required=True, help="time to spend on each case")
    arguments = parser.parse_args()
    milliseconds = {
        case.name: median_milliseconds(case, arguments.threads, arguments.seconds) for case in arguments.cases
    }
    print(json.dumps({"version": onnxruntime.__version__, "milliseconds": milliseconds}))


if __name__ == "__main__":
    main()
