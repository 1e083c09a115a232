"""The scans that a job is asked for, each with its design, pixel size and manifest columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from dataset_gen.errors import InputError
from dataset_gen.scans import OnError, Scan, printable, walk_scans

if TYPE_CHECKING:
    from dataset_gen.manifest import ManifestRow


@dataclass(frozen=True)
class Source:
    scan: Scan
    design: Path | None = None
    pixel_size_mm: float | None = None
    columns: dict[str, str] = field(default_factory=dict)
    in_manifest: bool = False


def list_sources(
    inputs: Sequence[Path],
    exclude: Sequence[Path],
    on_error: OnError,
    design: Path | None = None,
    pixel_size_mm: float | None = None,
    manifest: Path | None = None,
) -> Iterator[Source]:
    """The inputs or, with none, the manifest's images. A manifest's cell outranks an option."""
    if manifest is None:
        for scan in walk_scans(inputs, exclude, on_error):
            yield Source(scan, design, pixel_size_mm)
        return
    # Keyed by path or, for a row whose image is not beside the manifest, by the name in it.
    listed: dict[Path | str, Source] = {}
    for key, scan, row in _manifest_scans(manifest, exclude, None if inputs else on_error):
        settings = (row.design or design, row.pixel_size_mm or pixel_size_mm, row.columns)
        source = Source(scan, *settings, in_manifest=True)
        if listed.setdefault(key, source) != source:
            raise InputError(f"{manifest}: two rows differ on {row.image}; remove one")
    if not inputs:
        yield from listed.values()
        return
    matched = False
    for scan in walk_scans(inputs, exclude, on_error):
        entry = listed.get(scan.path) or listed.get(scan.name)
        matched |= entry is not None
        yield replace(entry or Source(scan, design, pixel_size_mm), scan=scan)
    if not matched:
        on_error(
            InputError(f"{manifest}: lists none of the images; give paths from its own folder")
        )


def _manifest_scans(
    manifest: Path, exclude: Sequence[Path], on_missing: OnError | None
) -> Iterator[tuple[Path | str, Scan, "ManifestRow"]]:
    from dataset_gen.manifest import read_manifest  # slow to import

    folder = manifest.parent.resolve()
    for row in read_manifest(folder / manifest.name):
        if on_missing is None and not row.image.exists():
            name = _name_in(folder, row.image)
            yield name, Scan(row.image, name), row
            continue
        for scan in walk_scans([row.image], exclude, on_missing or (lambda _: None)):
            if scan.path.is_relative_to(folder):
                scan = replace(scan, name=_name_in(folder, scan.path))
            yield scan.path, scan, row


def _name_in(folder: Path, path: Path) -> str:
    return printable((path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix())
