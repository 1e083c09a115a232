"""Composes a run's settings with Hydra, and claims the folder that it writes to."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_dir
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from dataset_gen.atomic import write_atomically
from dataset_gen.errors import UsageError
from xray_detect.evaluation.merging import REST, Merge
from xray_detect.models.classical import KINDS
from xray_detect.resources import shipped
from xray_detect.training.record import Record, read_record

CONFIG_NAME = "config.yaml"
PART_TASKS = ("classify", "localize")
PATH_KEYS = (
    "out",
    "source",
    "data.path",
    "data.val",
    "data.test",
    "task.against",
    "task.generator",
)
_MERGE_KEY = "data.merge"  # in no file of `conf/`, so that runs without it keep their settings
_NO_PART_OF_A_RUN = ("out", "sweep", "trainer.threads", "trainer.checkpoint_every")
_Rule = tuple[str, Callable[[Any], bool]]
_COUNT: _Rule = ("a whole number from 1 up", lambda v: type(v) is int and v >= 1)
_FROM_ZERO: _Rule = ("a whole number from 0 up", lambda v: type(v) is int and v >= 0)
_LIMIT: _Rule = ("null or a whole number from 1 up", lambda v: v is None or _COUNT[1](v))


def _some_of(*choices: str) -> _Rule:
    wanted = f"one or a list of {', '.join(choices)}"
    return wanted, lambda v: bool(listed(v)) and all(each in choices for each in listed(v))


_RULES: dict[str, _Rule] = {
    "trainer.max_steps": _COUNT,
    "trainer.validate_every": _COUNT,
    "trainer.checkpoint_every": _COUNT,
    "task.batch_size": _COUNT,
    "trainer.patience": _LIMIT,
    "data.per_class": _LIMIT,
    "data.held_out_per_class": _LIMIT,
    "sweep.trials": _LIMIT,
    "seed": _FROM_ZERO,
    "task.replays": _FROM_ZERO,
    "task.crop_px": ("32 or more", lambda v: type(v) is int and v >= 32),
    "data.fraction": ("above 0 and up to 1", lambda v: isinstance(v, int | float) and 0 < v <= 1),
    "data.val_share": ("from 0 to below 1", lambda v: isinstance(v, int | float) and 0 <= v < 1),
    "optimizer.lr": (
        "auto or a positive number",
        lambda v: v == "auto" or _is_positive(v),
    ),
}
_REGIONS: _Rule = ("part or joints", lambda v: v in ("part", "joints"))
_TASK_RULES: dict[str, dict[str, _Rule]] = {
    "baselines": {
        "task.classifiers": _some_of(*KINDS),
        "task.features": _some_of("local", "backbone"),
        "task.folds": ("a whole number from 2 up", lambda v: _COUNT[1](v) and v > 1),
        "task.sizes": ("a list of whole numbers", lambda v: all(map(_COUNT[1], listed(v)))),
        "task.gains": ("a list of positive numbers", lambda v: all(map(_is_positive, listed(v)))),
    },
    "gan": {
        **dict.fromkeys(("task.width", "task.samples", "task.autoencoder_steps"), _COUNT),
        "task.regions": _REGIONS,
        "task.judge": ("local or backbone", lambda v: v in ("local", "backbone")),
        "task.truncation": ("a positive number", lambda v: _is_positive(v)),
    },
    "compare": {"task.regions": _REGIONS},
}


def _is_positive(value: Any) -> bool:
    return isinstance(value, int | float) and value > 0


@contextmanager
def hydra_session() -> Iterator[None]:
    try:
        with initialize_config_dir(str(shipped("conf")), version_base="1.3"):
            yield
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        raise UsageError(str(error).split("\n\nConfig search path")[0]) from error


def compose_config(overrides: Sequence[str], config_dir: Path | None = None) -> DictConfig:
    """`config_dir` holds more options for the groups, laid out as `conf/` is."""
    folders = [shipped("conf"), *([config_dir] if config_dir else [])]
    spelled = [_spelled_for_hydra(override, folders) for override in overrides]
    if config_dir:
        if not config_dir.is_dir():
            raise UsageError(f"--config-dir {config_dir}: no such folder")
        spelled.append(f"hydra.searchpath=[{_quoted('file://' + config_dir.resolve().as_posix())}]")
    with hydra_session():
        config = compose("config", spelled)
        OmegaConf.resolve(config)
    with open_dict(config):  # so that a new default does not make other runs look different
        part_lr = config.scenario.pop("part_lr", "auto")
    if config.optimizer.lr == "auto" and config.task.name in PART_TASKS:
        config.optimizer.lr = part_lr
    for key, (wanted, holds) in (_RULES | _TASK_RULES.get(config.task.name, {})).items():
        value = OmegaConf.select(config, key, default=...)
        if value is not ... and not holds(value):
            raise UsageError(f"{key} is {wanted}, not {value}")
    merge_in(flat_settings(config))
    if config.task.name == "detect" and (config.data.per_class or config.data.held_out_per_class):
        raise UsageError("a detector learns from whole images: limit them with data.fraction")
    return config


def _spelled_for_hydra(override: str, folders: list[Path]) -> str:
    """Lets `backbone=` take any timm name, and paths hold characters that Hydra's grammar has."""
    key, _, value = override.partition("=")
    if key == "backbone" and not any((f / key / f"{value}.yaml").exists() for f in folders):
        return f"backbone.name={value}"
    if f"{key}.".startswith(f"{_MERGE_KEY}."):
        return f"++{override}"
    if key in PATH_KEYS and is_bare(value):
        return f"{key}={_quoted(value)}"
    return override


def is_bare(value: str) -> bool:
    return value[:1] not in ("[", "'", '"', "") and value != "null"


def _quoted(text: str) -> str:
    return "'" + text.rstrip("\\").replace("'", "\\'") + "'"


def listed(setting: Any) -> list:
    return [] if setting is None else list(setting) if OmegaConf.is_list(setting) else [setting]


def merge_in(settings: Mapping[str, Any]) -> Merge:
    """What `data.merge` says, of flat settings."""
    if settings.get(_MERGE_KEY) is not None:
        raise UsageError("name the merged classes, as in data.merge.good=good data.merge.bad=rest")
    merge: dict[str, list[str] | str] = {}
    for key, value in settings.items():
        if (name := key.removeprefix(f"{_MERGE_KEY}.")) != key:
            members = value if isinstance(value, list) else [value]
            merge[name] = REST if value == REST else [str(member) for member in members]
    named = [
        name for members in merge.values() for name in ([REST] if members == REST else members)
    ]
    if twice := [name for name in named if named.count(name) > 1]:
        raise UsageError(f"data.merge puts {twice[0]} into two classes")
    return merge


def default_backbone() -> str:
    groups: Any = OmegaConf.load(shipped("conf") / CONFIG_NAME)
    option = next(each.backbone for each in groups.defaults if "backbone" in each)
    backbone: Any = OmegaConf.load(shipped("conf") / "backbone" / f"{option}.yaml")
    return backbone.name


def flat_settings(config: Any) -> dict[str, Any]:
    """The settings that make a run what it is, by dotted name."""

    def leaves(group: Any, prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in group.items():
            if (name := f"{prefix}{key}") not in _NO_PART_OF_A_RUN:
                yield from leaves(value, f"{name}.") if isinstance(value, dict) else [(name, value)]

    return dict(leaves(OmegaConf.to_object(config), ""))


def check_folder(config: DictConfig) -> Path:
    """The run's folder. One that holds a run with other settings is never resumed or replaced."""
    out = Path(config.out)
    if (out / CONFIG_NAME).exists():
        if flat_settings(OmegaConf.load(out / CONFIG_NAME)) != flat_settings(config):
            raise UsageError(f"{out} holds a run with other settings; choose another with out=DIR")
    elif (out / "model").exists():
        raise UsageError(f"{out} already holds a model; choose another folder with out=DIR")
    return out


def claim_folder(config: DictConfig) -> None:
    write_atomically(check_folder(config) / CONFIG_NAME, OmegaConf.to_yaml(config))


def begin_run(config: DictConfig, dataset_hash: str) -> Record:
    """Claims the folder, for a task that keeps its own record. An interrupted run's curve stays."""
    claim_folder(config)
    earlier = read_record(Path(config.out))
    record = Record(flat_settings(config), dataset_sha256=dataset_hash)
    record.curve = earlier.curve if earlier else []
    record.write(Path(config.out))
    return record
