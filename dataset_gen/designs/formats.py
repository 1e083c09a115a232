"""Tells a design's format from its content, and calls the reader."""

from pathlib import Path

from dataset_gen.board import Board
from dataset_gen.designs import kicad
from dataset_gen.designs.source import files_at, unpack
from dataset_gen.errors import InputError


def read(path: Path, bom: Path | None) -> Board:
    for file in unpack(files_at(path)):
        if b"(kicad_pcb" in file.head[:100]:
            return kicad.read(file).board(file.path.stem)
    raise InputError(f"{path}: not a KiCad board")
