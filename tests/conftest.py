from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from dataset_gen.simulate.dataset import Series, write_dataset
from xray_detect.cli.main import main

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """Other people's radiographs and designs, kept beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def cli(capfd):
    """Runs `xray-detect` in this process; gives `status`, `out` and `err`."""

    def run(*arguments):
        try:
            status = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capfd.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    """Keeps the models that tests export out of the user's cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XRAY_DETECT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def simulated_dataset(tmp_path_factory):
    """Six small radiographs of procedural boards, in COCO."""
    folder = tmp_path_factory.mktemp("simulated")
    write_dataset(Series(folder, seed=7, px_per_mm=(11, 18), max_side_px=480), 6, workers=1)
    return folder
