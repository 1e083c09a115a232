"""The scans that a job is asked for, each with its design, pixel size and manifest columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from dataset_gen.errors import InputError
from dataset_gen.scans import OnError, Scan, printable, walk_scans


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
    listed: dict[Path, Source] = {}
    if manifest:
        from dataset_gen.manifest import read_manifest  # slow to import

        folder = manifest.parent.resolve()
        for row in read_manifest(manifest):
            for scan in walk_scans([row.image], exclude, _ignore if inputs else on_error):
                if scan.path.is_relative_to(folder):
                    scan = replace(scan, name=printable(scan.path.relative_to(folder).as_posix()))
                source = Source(
                    scan,
                    row.design or design,
                    row.pixel_size_mm or pixel_size_mm,
                    row.columns,
                    in_manifest=True,
                )
                if listed.setdefault(scan.path, source) != source:
                    raise InputError(f"{manifest}: two rows differ on {row.image}; remove one")
    if not inputs:
        yield from listed.values()
    for scan in walk_scans(inputs, exclude, on_error):
        yield replace(listed.get(scan.path, Source(scan, design, pixel_size_mm)), scan=scan)


def _ignore(_: InputError) -> None:
    """A manifest may list more than this job is asked for."""
