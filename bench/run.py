"""Runs benchmarks by name, or all of them: run.py BUILD_DIRECTORY [NAME...]"""

import sys
import tempfile
from pathlib import Path

import accuracy
import against_cart
import costs
import device
import estimates
import frames
import growth
import measuring
import papers
import projects
import spaces
import speed
import trust
from harness import PAPER_TABLES, BenchmarkContext

# The keys are the names that `./dev bench` takes.
PUBLIC_DATA_BENCHMARKS = {
    "untuned": against_cart.benchmark_untuned_systems,
    "tuned": against_cart.benchmark_tuned_systems,
    "busybox": accuracy.benchmark_busybox_accuracy,
    "small_trees": accuracy.benchmark_small_trees,
    "defaults": accuracy.benchmark_default_settings,
    "certificates": accuracy.benchmark_certificates,
    "shuffled": accuracy.benchmark_shuffled_metric,
    "guards": trust.benchmark_guards,
    "biased": trust.benchmark_biased_samples,
    "repeats": trust.benchmark_repeated_runs,
    "prediction": estimates.benchmark_prediction,
    "agreement": estimates.benchmark_agreement,
    "conjunction": estimates.benchmark_conjunction,
    "moved_limits": estimates.benchmark_moved_limits,
    "priors": estimates.benchmark_priors,
    "fixes": estimates.benchmark_fixes,
    "predict_speed": estimates.benchmark_predict_speed,
    "parts": estimates.benchmark_parts,
    "frames": frames.benchmark_frames,
    "predicate": device.benchmark_predicate,
    "small_program": device.benchmark_small_program,
    "counts": spaces.benchmark_counts,
    "samplers": spaces.benchmark_samplers,
    "fix": spaces.benchmark_fix,
    "learning_curves": measuring.benchmark_learning_curves,
    "strategies": papers.benchmark_strategies,
    "sampling": papers.benchmark_sampling,
}
SYNTHETIC_BENCHMARKS = {
    "large_header": device.benchmark_large_header,
    "first_tree": speed.benchmark_first_tree,
    "linux": speed.benchmark_linux,
    "scaling": speed.benchmark_scaling,
    "config_files": speed.benchmark_config_files,
    "tall": speed.benchmark_tall_table,
    "overhead": measuring.benchmark_overhead,
    "totals": costs.benchmark_totals,
    "large_project": costs.benchmark_large_project,
    "growth": growth.benchmark_growth,
}
# These take hours, so they run only when named on the command line.
SOURCE_BUILD_BENCHMARKS = {
    "busybox_source": projects.benchmark_busybox_source,
    "linux_source": projects.benchmark_linux_source,
}


def main() -> None:
    benchmarks = PUBLIC_DATA_BENCHMARKS | SYNTHETIC_BENCHMARKS | SOURCE_BUILD_BENCHMARKS
    names = sys.argv[2:] or [*PUBLIC_DATA_BENCHMARKS, *SYNTHETIC_BENCHMARKS]
    if not set(names) <= set(benchmarks):
        raise SystemExit(f"the benchmarks are: {' '.join(benchmarks)}")
    for name in names:
        if name in PUBLIC_DATA_BENCHMARKS and not PAPER_TABLES:
            print(f"\nSkipped {name}: set ESPALIER_DATA to the public data.")
            continue
        with tempfile.TemporaryDirectory() as scratch_directory:
            benchmarks[name](BenchmarkContext(Path(sys.argv[1]).resolve(), Path(scratch_directory)))


if __name__ == "__main__":
    main()
