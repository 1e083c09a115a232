import os
import subprocess
import sys
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

COMMANDS = [
    ["demo", "--out", "demo"],
    ["label", "demo/demo-board.png", "--out", "labels"],
    ["inspect", "--print-limits"],
    ["evaluate", "{dataset}", "--out", "report"],
    ["train", "source=shipped", "trainer.max_steps=2", "data.simulated_val_images=1", "out=run"],
]


def test_the_wheel_works_outside_the_checkout(tmp_path, simulated_dataset):
    (wheel,) = WheelBuilder(str(Path(__file__).parents[1])).build(
        directory=tmp_path, versions=["standard"]
    )
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-index"]
    subprocess.run([*pip, "--target", site, wheel], check=True)

    def python(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site)}
        return subprocess.check_output(
            [sys.executable, *arguments], cwd=tmp_path, env=environment, text=True
        )

    assert str(site) in python("-c", "from xray_detect.resources import *; print(shipped('conf'))")
    for model in ("joints", "solder", "board-solder"):
        assert (site / "xray_detect/checkpoints" / model / "model.safetensors").is_file()
    for command in COMMANDS:
        python(
            site / "bin/xray-detect", *(word.format(dataset=simulated_dataset) for word in command)
        )
    for result in (
        "demo/demo-overlay.jpg",
        "labels/parts.csv",
        "report/evaluation.html",
        "run/model/model.json",
    ):
        assert (tmp_path / result).stat().st_size > 500
