"""The CUDA path against the same weights on the processor."""

import numpy as np
import pytest
import torch

from dataset_gen.radiograph import Radiograph
from dataset_gen.simulate.procedural import random_board
from dataset_gen.simulate.scene import simulate
from xray_detect.evaluation.matching import match
from xray_detect.inference.labeller import Labeller
from xray_detect.inspection.inspector import Inspector

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


@pytest.fixture(scope="module")
def board():
    return random_board(np.random.default_rng(12), (44, 34), bare_share=0)


@pytest.fixture
def on_both(monkeypatch):
    def run(job):
        before = torch.cuda.memory_stats().get("allocation.all.allocated", 0)
        on_gpu = job("auto")
        assert torch.cuda.memory_stats()["allocation.all.allocated"] > before
        monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
        return on_gpu, job("torch")

    return run


def test_labels_agree(board, on_both):
    radiograph = Radiograph(simulate(board, np.random.default_rng(0), 14).pixels)
    found, reference = on_both(lambda engine: Labeller(engine=engine).label(radiograph).parts)
    assert 2 * match(reference, found).right.sum() / (len(found) + len(reference)) > 0.96


def test_normalities_agree(board, on_both):
    picture = simulate(board, np.random.default_rng(0), 24, defect_share=0.05, raw=True)

    def normalities(engine):
        findings = (
            Inspector(design=board, engine=engine).inspect(Radiograph(picture.pixels)).findings
        )
        return {(each.ref, each.pin): each.value for each in findings if each.kind == "normality"}

    found, reference = on_both(normalities)
    differences = [abs(found[joint] - reference[joint]) for joint in found.keys() & reference]
    assert len(differences) > 0.95 * len(reference) > 50 and max(differences) < 0.05
