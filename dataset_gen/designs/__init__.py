"""Design files of any format, read into a `Board`."""

from pathlib import Path

from dataset_gen.board import Board


def read_design(path: Path, bom: Path | None = None) -> Board:
    """Read a design file, folder or archive. A bill of materials adds values and packages."""
    from dataset_gen.designs.formats import read  # the readers need taxonomy, which needs us

    return read(Path(path), Path(bom) if bom else None)
