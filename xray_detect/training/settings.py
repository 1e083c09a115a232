"""Composes a run's settings with Hydra, and claims the folder that it writes to."""

from collections.abc import Sequence
from pathlib import Path

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import UsageError
from xray_detect.resources import shipped

CONFIG_NAME = "config.yaml"
_COUNTS = (
    "trainer.max_steps",
    "trainer.validate_every",
    "trainer.checkpoint_every",
    "task.batch_size",
)
_MACHINE_SETTINGS = ("trainer.threads", "trainer.checkpoint_every")


def compose_config(overrides: Sequence[str]) -> DictConfig:
    try:
        with initialize_config_dir(str(shipped("conf")), version_base="1.3"):
            config = compose("config", [_spelled_for_hydra(override) for override in overrides])
        OmegaConf.resolve(config)
    except (HydraException, OmegaConfBaseException) as error:
        raise UsageError(str(error).split("\n\nConfig search path")[0]) from error
    for key in _COUNTS:
        value = OmegaConf.select(config, key)
        if not isinstance(value, int) or value < 1:
            raise UsageError(f"{key} is a whole number from 1 up, not {value}")
    return config


def _spelled_for_hydra(override: str) -> str:
    """Lets `backbone=` take any timm name, and paths hold characters that Hydra's grammar has."""
    key, _, value = override.partition("=")
    if key == "backbone" and not (shipped("conf") / "backbone" / f"{value}.yaml").exists():
        return f"backbone.name={value}"
    if key in ("out", "source", "data.path", "data.val") and value[:1] not in ("[", "'", '"', ""):
        return override if value == "null" else f"{key}='" + value.replace("'", "\\'") + "'"
    return override


def claim_folder(config: DictConfig) -> Path:
    """The run's folder. One that holds a run with other settings is never resumed or replaced."""
    out = Path(config.out)
    if (out / CONFIG_NAME).exists():
        earlier, now = OmegaConf.load(out / CONFIG_NAME), config.copy()
        for key in (*_MACHINE_SETTINGS, "out"):
            OmegaConf.update(now, key, OmegaConf.select(earlier, key))
        if earlier != now:
            raise UsageError(f"{out} holds a run with other settings; choose another with out=DIR")
    elif (out / "model").exists():
        raise UsageError(f"{out} already holds a model; choose another folder with out=DIR")
    write_atomically(out / CONFIG_NAME, OmegaConf.to_yaml(config))
    return out
