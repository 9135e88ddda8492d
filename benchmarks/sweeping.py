"""A sweep's throughput, against training the very same trials one by one on all cores.

    python -m benchmarks.sweeping

The sweep's time includes starting its processes. One by one, the trials share a warm process.
Nothing is pruned, and both ways must give the same weights.
"""

import argparse
import os
import statistics
import tempfile
from time import perf_counter

from engine.runs.store import create_run
from engine.runs.worker import train
from engine.sweeps.runner import run_sweep
from engine.sweeps.sweep import create_sweep
from engine.system.machine import usable_cores
from engine.training.presets import preset


def measure(name: str, epochs: int, trials: int) -> tuple[float, float]:
    """Seconds as a sweep, and one by one."""
    sweep = create_sweep(preset(name, epochs=epochs), trials, method="random", prune=False)
    start = perf_counter()
    run_sweep(sweep)
    middle = perf_counter()
    alone = [train(create_run(trial.config)).weights_digest for trial in sweep.trials()]
    end = perf_counter()
    assert alone == [trial.state.weights_digest for trial in sweep.trials()]
    return middle - start, end - middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--presets", nargs="+", default=["linear", "mlp", "quick-cnn"])
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--trials", type=int, default=7)
    parser.add_argument("--repeats", type=int, default=1, help="the median is shown")
    options = parser.parse_args()
    print(f"{options.trials} trials of {options.epochs} epoch(s) on {usable_cores()} core(s)\n")
    print("| Preset | Sweep, s | One by one, s | Throughput |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        os.environ["GLASSNET_HOME"] = home
        for name in options.presets:
            times = [measure(name, options.epochs, options.trials) for _ in range(options.repeats)]
            together, alone = map(statistics.median, zip(*times, strict=True))
            print(f"| `{name}` | {together:.1f} | {alone:.1f} | {alone / together:.2f}× |")


if __name__ == "__main__":
    main()
