"""Tells the format of each file from its content, and calls the readers."""

import re
import tarfile
import zipfile
import zlib
from collections import defaultdict
from importlib import import_module
from pathlib import Path

import numpy as np
from shapely.errors import ShapelyError

from dataset_gen.board import Board
from dataset_gen.designs.draft import Bom, Draft
from dataset_gen.designs.source import (
    DesignError,
    DesignFile,
    files_at,
    is_archive,
    is_workbook,
    too_deep,
    unpack,
)
from dataset_gen.errors import InputError

# A kind of file, and what its first bytes hold. A board's kind is the name of its reader.
_SIGNATURES = {
    "kicad": rb"\A\W{0,99}\(\s*kicad_pcb\b",
    "eagle": rb"(?s)\A\W{0,9}<.{0,999}<eagle\b(?!.*<(schematic|library>\s*<desc))",
    "ipc2581": rb"(?s)\A\W{0,9}(?=<).{0,4999}<(\w+:)?IPC-2581\b",
    "gerber": rb"%FS[LTD]?[AI][NG\d]*X\d\dY\d\d",
    "excellon": rb"(?m)^M48\s*$|^;LEADER:",
    "job": rb'(?s)\A\W{0,9}\{.*"GeneralSpecs"',
}
_BOARD_KINDS = ("kicad", "eagle", "ipc2581")
_TABLE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".pos",
    ".mnt",
    ".mnb",
    ".xy",
    ".cpl",
    ".pnp",
    ".rpt",
    "",
)
_CLOSED_FORMATS = {
    ".pcbdoc": "an Altium board. Export ODB++ or IPC-2581 from Altium",
    ".brd": "a binary Allegro or Eagle 5 board, or one older than KiCad 4. "
    "Export IPC-2581 from Allegro, or save it again in a newer Eagle or KiCad",
    ".kicad_sch": "a schematic. Give the board, the .kicad_pcb file",
    ".kicad_pro": "a project file. Give the board, the .kicad_pcb file",
    ".sch": "a schematic. Give the board file",
}
_ARCHIVE_LEVELS = 3  # a zip of a folder with a tgz in it
_LARGEST_TABLE_BYTES = 10**8
_LARGEST_SIDE_MM = 10_000
_DAMAGE = (
    ValueError, LookupError, TypeError, AttributeError, ArithmeticError, SyntaxError, EOFError,
    NotImplementedError, AssertionError,
    ShapelyError, zipfile.BadZipFile, tarfile.TarError, zlib.error,
)  # fmt: skip

Kinds = dict[str, list[DesignFile]]


def read(path: Path, bom: Path | None) -> Board:
    for given in (path, bom):
        if given and not given.exists():
            raise InputError(f"{given}: no such file or folder")
    try:
        with np.errstate(all="ignore"):
            lines = _read_named_bom(bom) if bom else {}
            draft = _read_files(files_at(path), path.is_file(), lines)
            if lines and not any(part.ref in lines for part in draft.footprints):
                raise InputError(f"{bom}: it names no part of {path}. Give the design's own list")
            draft.apply_bom(lines)
            return _checked(draft.board(re.sub(r"(\.\w+\.gz|\.\w+)$", "", path.resolve().name)))
    except (DesignError, OSError) as error:
        raise InputError(f"{path}: {str(error).removeprefix(path.name + ', ')}") from error
    except RecursionError as error:
        raise InputError(f"{path}: {too_deep()}") from error
    except _DAMAGE as error:
        # Readers take a file's structure on trust; this is where a broken one surfaces.
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path}: it is damaged: {cause[:300]}. Export it again") from error


def _read_files(files: list[DesignFile], alone: bool, named_bom: Bom) -> Draft:
    """The richest description counts: a board file, then ODB++, then fabrication files."""
    for level in range(_ARCHIVE_LEVELS + 1):
        kinds = _sorted_by_kind(files, alone)
        for kind in _BOARD_KINDS:
            if boards := kinds[kind]:
                if len(boards) > 1:
                    names = ", ".join(str(board.path) for board in boards[:5])
                    raise DesignError(f"it holds several boards ({names}). Give one of them")
                return import_module(f"dataset_gen.designs.{kind}").read(boards[0])
        if kinds["odbpp"]:
            return import_module("dataset_gen.designs.odbpp").read(kinds["odbpp"][0], files)
        if kinds["gerber"] or not kinds["archive"] or level == _ARCHIVE_LEVELS:
            break
        files = unpack(files)
        alone = alone and len(files) == 1
    return _read_fabrication(kinds, named_bom)


def _sorted_by_kind(files: list[DesignFile], alone: bool) -> Kinds:
    kinds: Kinds = defaultdict(list)
    for file in files:
        kinds[_kind(file, alone)].append(file)
    return kinds


def _kind(file: DesignFile, alone: bool) -> str:
    suffix = file.path.suffix.lower()
    if is_archive(file):
        return "archive"
    if file.path.as_posix().lower().endswith("matrix/matrix"):
        return "odbpp"
    if not alone and re.search(r"-bak$|\.b#\d$|\.bak$", suffix):
        return "backup"
    for kind, signature in _SIGNATURES.items():
        if re.search(signature, file.head):
            return kind
    if alone and suffix in _CLOSED_FORMATS:
        raise DesignError(f"it is {_CLOSED_FORMATS[suffix]}")
    may_be_table = alone or suffix in _TABLE_SUFFIXES or is_workbook(file)
    return "table" if may_be_table and file.size_bytes < _LARGEST_TABLE_BYTES else "other"


def _read_fabrication(kinds: Kinds, named_bom: Bom) -> Draft:
    from dataset_gen.designs.bom import read_bom
    from dataset_gen.designs.placement_sides import merge_tables, unmirror_bottom
    from dataset_gen.designs.placements import read_placements

    tables, boms = [], []
    for file in kinds["table"]:
        if (rows := read_placements(file)) is not None:
            tables.append((file, rows))
        elif lines := read_bom(file):
            boms.append(lines)
    draft = Draft(unmirror_bottom(merge_tables(tables)))
    lines = named_bom or {ref: line for bom in boms for ref, line in bom.items()}
    draft.apply_bom(lines)  # package names help to find each part's pads
    if kinds["gerber"]:
        from dataset_gen.designs import fabrication

        draft = fabrication.read(kinds["gerber"], kinds["excellon"], kinds["job"], draft.footprints)
        draft.apply_bom(lines)
    if kinds["gerber"] or draft.footprints:
        return draft
    if tables:
        raise DesignError(
            "the placement table has no rows. Give the folder with both sides' tables"
        )
    if boms or kinds["excellon"]:
        what = "a bill of materials" if boms else "a drill file"
        raise DesignError(
            f"{what} does not say where the parts are. Put the placement table, with columns for "
            "designator, X and Y, in the same folder, and give the folder"
        )
    raise DesignError(
        "no design found. Give a KiCad, Eagle, IPC-2581 or ODB++ design, a folder of Gerber "
        "files, or a placement table with columns for designator, X and Y"
    )


def _read_named_bom(path: Path) -> Bom:
    from dataset_gen.designs.bom import read_bom

    lines = read_bom(files_at(path)[0]) if path.is_file() else None
    if not lines:
        raise InputError(
            f"{path}: no bill of materials found. It needs a column of designators, "
            "and one of values or packages"
        )
    return lines


def _checked(board: Board) -> Board:
    if not board.components and not board.pads:
        raise DesignError("it has no parts. Give a board on which the footprints are placed")
    points = [(pad.x_mm + pad.width_mm, pad.y_mm + pad.height_mm) for pad in board.pads]
    points += [point for ring in board.outline_mm for point in ring]
    if not np.ptp(points, axis=0).max() < _LARGEST_SIDE_MM:  # also true of NaN
        raise DesignError("its coordinates are not those of a board. Check its unit")
    return board
