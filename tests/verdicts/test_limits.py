import re
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dataset_gen.errors import InputError
from dataset_gen.workmanship import PartLimits
from xray_detect.inspection.limits import BlobLimits, read_limits


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("limits") / "limits.yaml"

    def of_text(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_limits(path)

    return of_text


def test_the_built_in_sets():
    usual, strict = (read_limits(name).for_part("bga", "U1") for name in ("default", "strict"))
    assert (usual.side_overhang_percent, strict.side_overhang_percent) == (50, 25)
    assert (strict.end_overhang_percent, strict.void_percent) == (0, 25)


@pytest.mark.parametrize(
    ("class_name", "ref", "offset_mm"),
    [
        *((None, None, 0.4), ("led", "D1", 0.4), ("CAPACITOR", "X1", 0.3), ("bga", "C2", 0.2)),
        *(("capacitor", "c12", 0.15), ("capacitor", "C17", 0.1), ("led", "010", None)),
    ],
)
def test_the_most_particular_limit_holds(read, class_name, ref, offset_mm):
    limits = read(
        """
        version: 1
        base: strict
        refs:
          C17: {offset_mm: 0.1}
          c*: {offset_mm: 0.2 mm}
          C1?: {offset_mm: 15e-2}
          010: {offset_mm: off}
        classes:
          Capacitor, resistor: {offset_mm: .3}
        all: {offset_mm: 0.4, void_percent: 10%, unexpected: no}
        """
    )
    assert limits.for_part(class_name, ref) == PartLimits(
        offset_mm=offset_mm, side_overhang_percent=25, void_percent=10, unexpected=False
    )


def test_a_skipped_class_has_no_checks_unless_a_reference_asks(read):
    limits = read("version: 1\nclasses: {connector: skip}\nrefs: {J1: {skip: false}}")
    assert limits.skips("connector", "J2")
    assert not any(asdict(limits.for_part("connector", "J2")).values())
    assert limits.for_part("connector", "J1") == PartLimits()


def test_classes_of_a_labs_own_models(read):
    limits = read("version: 1\nblobs: {Void: {total_mm2: 2 mm²}, pad: good}\ngood_classes: [No]")
    assert limits.for_blobs("VOID") == BlobLimits(total_mm2=2)
    assert limits.for_blobs("crack") == BlobLimits()
    assert [limits.is_good(name) for name in ("pad", "no", "ok")] == [True, True, False]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_as_windows_editors_save_it(read, encoding):
    text = "# Grenzwerte für die Lötstellen\r\nVersion: 1\r\nAll:\r\n  Rotation_deg: 5\r\n"
    assert read(text, encoding).for_part(None, None).rotation_deg == 5


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("all: {void_procent: 5}", "line 2: void_procent is unknown; did you mean void_percent?"),
        ("void_percent: 5", "void_percent is unknown"),
        ("all:\n offset_mm: 1\n offset_mm: 2", "line 4: offset_mm stands in line 3 too"),
        ("refs:\n C1: skip\n c1, C2: skip", "c1 stands in line 3 too"),
        ("all: {offset_mm: 500 um}", "offset_mm is in mm, not in um"),
        ("all: {offset_mm: 20%}", "offset_mm is in mm, not in %"),
        ("all:\n offset_mm: 0,5", "decimal point"),
        ("all: {offset_mm: -1}", "from 0 to"),
        ("all: {offset_mm: .nan}", "takes a number"),
        ("all:\n offset_mm:", "takes a number"),
        ("all: {abnormality: 50}", "from 0 to 1"),
        ("all: {missing: 3}", "true or false"),
        ("classes: [bga]", "name: value"),
        ("base: lax", "default or strict"),
        ("refs:\n *1: skip", "quote a name"),
        ("all:\n\toffset_mm: 1", "line 3: not YAML"),
        ("good_classes: a\ndefect_classes: [A]", "a defect elsewhere"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(f"version: 1\n{text}")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("all: {}", "version: 1"),
        ("version: 2\nnew: 1", "upgrade"),
        ("[" * 999, "YAML"),
    ],
    ids=range(4),
)
def test_other_files_are_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@given(st.lists(st.sampled_from([*"{}[]:,-&*? \n1a", "all", "refs", "blobs", ": ", "offset_mm"])))
def test_any_text_is_read_or_refused(read, pieces):
    try:
        assert isinstance(read("version: 1\n" + "".join(pieces)).for_part("a", "a"), PartLimits)
    except InputError as error:
        assert "limits.yaml" in str(error)


@pytest.mark.parametrize("base", ["default", "strict"])
def test_the_printed_file_is_the_set_and_its_examples_work(cli, read, base):
    text = cli("inspect", "--print-limits", "--limits", base).out
    assert read(text) == read_limits(base)
    opened = read(text.replace("\n  # ", "\n  "))
    assert opened.for_part("led", "D1") == read_limits(base).for_part("led", "D1")
    assert opened.for_part("bga", "U1").void_percent == 10
