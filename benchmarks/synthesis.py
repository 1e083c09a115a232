"""Trains a GAN on a public set of defects, and asks whether its samples beat plain augmentation.

    python benchmarks/synthesis.py ../shared/defects SET OUT [GAN OVERRIDES...]

SET is optical-joints or pad-arrays. One generator serves all classes and all three seeds. Both arms
fine-tune with the default augmentation for as many steps, and are scored on the images that neither
they nor the GAN saw.
It takes about twenty minutes, and goes on where it stopped.
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import mean, stdev

from defect_sets import read_set

from dataset_gen.coco import write_coco
from xray_detect.evaluation.evaluate import evaluate
from xray_detect.training.record import read_record
from xray_detect.training.run import train

CLASSIFY = ["task=classify", "task.crop_px=64", "trainer.max_steps=200", "logger=csv"]


def write_split(defects: Path, name: str, out: Path) -> list[str]:
    """Everything that is not for training is held out together, as rare classes need."""
    dataset = read_set(defects, name, out)
    for split in ("train", "val"):
        images = [
            replace(image, extras=image.extras | {"split": "train"})
            for image in dataset.images
            if (image.extras["split"] == "train") == (split == "train")
        ]
        write_coco(out / split / "annotations.json", dataset.categories, images)
    return [f"data.path={out}/train", f"data.val={out}/val"]


if __name__ == "__main__":
    out = Path(sys.argv[3])
    out.mkdir(parents=True, exist_ok=True)
    data = write_split(Path(sys.argv[1]), sys.argv[2], out)
    samples = train(["task=gan", *data, "logger=csv", *sys.argv[4:], f"out={out}/gan"])
    gan = read_record(out / "gan")
    lines = [f"{name} {value}" for name, value in gan.metrics.items()]
    lines.append(
        "trained for {seconds} s, {cpu_seconds} s of processor time".format(**gan.curve[-1])
    )
    threads = [each for each in sys.argv[4:] if each.startswith("trainer.threads")]
    for arm, paths in {"plain": [], "with-samples": [f"data.path=[{out}/train,{samples}]"]}.items():
        scores = []
        for seed in range(3):  # validated at the last step only, so nothing is chosen by it
            run = train(
                [*CLASSIFY, *data, *paths, *threads, f"seed={seed}", f"out={out}/{arm}{seed}"]
            )
            scores.append(100 * read_record(run.parent).metrics["val_balanced_accuracy"])
        lines.append(f"{arm}: balanced accuracy {mean(scores):.1f} ± {stdev(scores):.1f}")
    judged = [evaluate(samples, out / f"plain{seed}", 0.05).overall.recall for seed in range(3)]
    lines.append(f"intended class, by the plain arm's networks: {mean(judged):.3f}")
    print(*lines, sep="\n")
