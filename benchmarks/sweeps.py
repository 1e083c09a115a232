"""How fast sweeps are, on 20 simulated radiographs, from the shipped model.

    python benchmarks/sweeps.py          a linear-probe sweep, with and without the feature cache
    python benchmarks/sweeps.py grid     24 small classification runs, and their report

Whole sweeps are timed: reading the data, cutting crops, validating and saving included.
"""

import sys
import tempfile
import time
from pathlib import Path

from dataset_gen.simulate.dataset import Series, write_dataset
from xray_detect.training.report import write_report
from xray_detect.training.sweep import sweep

PROBE = ["scenario=linear_probe", "augmentation=none", "optimizer.lr=1e-3,3e-3,1e-2"]
GRID = [
    *("scenario=scratch,linear_probe,finetune,truncate", "data.per_class=10,30,100", "seed=0,1"),
    *("task.crop_px=64", "trainer.max_steps=100", "trainer.validate_every=50"),
]


def timed(name: str, folder: Path, overrides: list[str], reported: bool = False) -> float:
    settings = ["task=classify", "source=shipped", f"data.path={folder}/data", *overrides]
    wall, processor = time.perf_counter(), time.process_time()
    result = sweep([*settings, f"out={folder}/{name}"])
    if result.failures:
        sys.exit(result.failures[0])
    if reported:
        write_report(result.folder)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    print(f"{name}: {len(result.runs)} runs in {wall:.1f} s, {processor:.1f} s of processor time")
    return wall


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_dataset(Series(folder / "data", px_per_mm=(10, 20)), 20, workers=1)
        if sys.argv[1:] == ["grid"]:
            timed("grid", folder, GRID, reported=True)
        else:
            cached = timed("cached", folder, PROBE)  # first, so it bears the cost of warming up
            plain = timed("uncached", folder, [*PROBE, "data.cache_features=false"])
            print(f"{plain / cached:.1f} times as fast")
