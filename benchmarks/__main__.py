"""Run Rankwire beside its peers. Exits with 1 if a benchmark fails or its answers disagree."""

import argparse
import dataclasses
import importlib
import inspect
import json
import os
import pkgutil
import platform
import sys
import tempfile
import textwrap
import time
import traceback
from pathlib import Path

import benchmarks
from benchmarks.harness import BENCHMARKS, Bench, Benchmark


def main() -> int:
    for module in pkgutil.iter_modules(benchmarks.__path__):
        if module.name != "__main__":
            importlib.import_module(f"benchmarks.{module.name}")
    options = parse_options()
    chosen = [BENCHMARKS[name] for name in options.only or ()] or [
        each for each in BENCHMARKS.values() if options.quick or not each.long
    ]
    repeats = options.repeats or (1 if options.quick else 3)
    print(
        f"Python {platform.python_version()} on {platform.machine()}, {os.cpu_count()} cores. "
        f"Seed {options.seed}. Rounds: {repeats}, unless a benchmark says otherwise."
    )
    saved, failed = [], []
    with tempfile.TemporaryDirectory(prefix="rankwire-bench-") as folder:
        bench = Bench(options.seed, options.quick, options.scale, repeats, Path(folder))
        with bench.cleanup:
            for each in chosen:
                if not run(each, bench, saved):
                    failed.append(each.name)
                if options.json:
                    options.json.write_text(json.dumps(saved, indent=2) + "\n")
    verdicts = [row["met"] for row in saved if row["target"]]
    print(f"\n{sum(verdicts)} of {len(verdicts)} targets met.")
    if failed:
        print(f"Failed: {', '.join(failed)}.")
    return 1 if failed else 0


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--seed", type=int, default=1, help="seed of every input")
    parser.add_argument(
        "--only",
        action="extend",
        nargs="+",
        choices=list(BENCHMARKS),
        metavar="NAME",
        help=f"run only these, of: {', '.join(BENCHMARKS)}",
    )
    parser.add_argument("--quick", action="store_true", help="smaller inputs, one round")
    parser.add_argument("--repeats", type=int, metavar="N", help="rounds of each race (3)")
    parser.add_argument("--json", type=Path, metavar="FILE", help="save the figures here")
    parser.add_argument("--scale", type=float, default=1.0, help=argparse.SUPPRESS)
    return parser.parse_args()


def run(benchmark: Benchmark, bench: Bench, saved: list[dict]) -> bool:
    """Print a benchmark's rows and add them to `saved`. Return whether it ran to its end."""
    method = textwrap.indent(inspect.getdoc(benchmark.run) or "", "  ")
    print(f"\n{benchmark.name}\n{method}\n", flush=True)
    start = time.perf_counter()
    try:
        for row in benchmark.run(bench):
            print(f"  * {row}", flush=True)
            saved.append(dataclasses.asdict(row) | {"name": f"{benchmark.name}: {row.name}"})
    except Exception:
        traceback.print_exc()
        return False
    print(f"    Took {time.perf_counter() - start:.0f} s.", flush=True)
    return True


if __name__ == "__main__":
    sys.exit(main())
