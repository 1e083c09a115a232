"""The table of docs/own-defects.md: six classifiers against a linear probe and fine-tuning.

    python benchmarks/own_defects.py ../shared/defects OUT [TRAIN OVERRIDES...]

Each cell is the balanced accuracy on test images, which choose nothing. Every method of a column
learns from the same parts. It takes several minutes, and goes on where it stopped.
"""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import mean

from defect_sets import NAMES, read_set, write_draw

from xray_detect.training.baselines.trials import read_trials
from xray_detect.training.record import read_record
from xray_detect.training.run import train

DRAWS = {5: 3, 20: 3, None: 1}  # parts of a class, and how many random draws of them
STEPS = {5: 60, 20: 100, None: 300}  # of fine-tuning
NO_PLOTS = ["task.sizes=[]", "task.gains=[]"]
NETWORK = ["task=classify", "task.crop_px=64", "data.val_share=0", "trainer.validate_every=1000"]
PROBE = ["scenario=linear_probe", "augmentation=none", "trainer.max_steps=300"]


def scores_on(data: Path, per_class: int | None, overrides: list[str]) -> dict[str, float]:
    def run(name: str, *settings: str) -> float:
        train([*settings, f"data.path={data}", "logger=csv", *overrides, f"out={data}/{name}"])
        return read_record(data / name).metrics["test_balanced_accuracy"]

    kept = run("baselines", "task=baselines", *NO_PLOTS * bool(per_class))
    trials = sorted(read_trials(data / "baselines"), key=lambda t: (t.features, t.classifier))
    return {
        **{f"{t.classifier}, {t.features}": t.metrics["test_balanced_accuracy"] for t in trials},
        "the one that is saved": kept,
        "linear probe": run("probe", *NETWORK, *PROBE),
        "fine-tuning": run("tuned", *NETWORK, f"trainer.max_steps={STEPS[per_class]}"),
    }


if __name__ == "__main__":
    defects, out = map(Path, sys.argv[1:3])
    out.mkdir(parents=True, exist_ok=True)
    cells = defaultdict(lambda: defaultdict(list))
    for name in NAMES:
        dataset = read_set(defects, name, out)
        for per_class, count in DRAWS.items():
            column = f"{name}, {per_class or 'all'}"
            for seed in range(count):
                data = write_draw(dataset, per_class, seed, out / f"{name}-{per_class}-{seed}")
                for row, score in scores_on(data, per_class, sys.argv[3:]).items():
                    cells[row][column].append(100 * score)
    print("", *cells["fine-tuning"], sep=" | ")
    for row, columns in cells.items():
        print(row, *(f"{mean(scores):.1f}" for scores in columns.values()), sep=" | ")
