"""Usage: python -m benchmarks.speed [part ...]. Tables go to book/_tables/."""

import argparse
import importlib
import os
import time

# Each part is a module with a `main()`.
DEFAULT_PARTS = ["trainer", "peers", "sampler", "startup", "release", "memory"]
OPTIONAL_PARTS = ["sliders"]  # runs every chapter
THREAD_VARIABLES = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "PJRT_NPROC",  # JAX; a second thread would double its CPU time
]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.speed")
    parser.add_argument(
        "parts",
        nargs="*",
        choices=DEFAULT_PARTS + OPTIONAL_PARTS,
        help=f"default: {' '.join(DEFAULT_PARTS)}",
    )
    # Libraries read these when a part first imports them.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    for part in parser.parse_args().parts or DEFAULT_PARTS:
        started = time.perf_counter()
        importlib.import_module(f"benchmarks.speed.{part}").main()
        print(f"{part} took {time.perf_counter() - started:.0f} s\n", flush=True)


if __name__ == "__main__":
    main()
