"""Prints the tables of docs/speed.md. Run it alone on the machine."""

import argparse
import os
from importlib import import_module

from benchmarks.speed.race import run_race, run_timing

PARTS = ("races", "studies", "runner", "timings")


def load(name):
    return import_module(f"benchmarks.speed.{name}")


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def race_rows(subjects):
    for race in (race for name in subjects for race in getattr(load(name), "races", list)()):
        ours, theirs, difference = run_race(race)
        ratio = f"{theirs / ours:.1f}×"
        yield (
            race.work,
            race.peer,
            duration(ours),
            duration(theirs),
            ratio,
            f"{race.target:g}×",
            f"{difference:.0e}",
        )


def timing_rows(subjects):
    for timing in (timing for name in subjects for timing in load(name).timings()):
        seconds, megabytes = run_timing(timing)
        yield timing.work, timing.size, duration(seconds), f"{megabytes:.1f} MB"


def print_table(title, header, rows):
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print("| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |", flush=True)


def main():
    subjects = ("ogd", "krr", "checks", "files")
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("--part", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument(
        "--subject", nargs="+", choices=subjects, default=subjects, help="of the races and timings"
    )
    options = parser.parse_args()
    for part in ("studies", "runner"):
        if part in options.part:
            print_table(part.capitalize(), ("Work", "Measured", "Target"), load(part).figures())
    if hasattr(os, "sched_setaffinity"):  # JAX's threads heed no other limit
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    if "races" in options.part:
        header = ("Work", "Peer", "ratecheck", "Peer's time", "Ratio", "Target", "Difference")
        print_table("Against peers", header, race_rows(options.subject))
    if "timings" in options.part:
        print_table("Timings", ("Work", "Size", "Time", "Memory"), timing_rows(options.subject))


if __name__ == "__main__":
    main()
