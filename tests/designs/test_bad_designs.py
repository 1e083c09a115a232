import gzip
import io
import tarfile
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dataset_gen.designs import read_design, source
from dataset_gen.errors import InputError


def zipped(name, content="x"):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return packed.getvalue()


def tarred(name, link=""):
    packed, member = io.BytesIO(), tarfile.TarInfo(name)
    member.type, member.linkname = tarfile.SYMTYPE if link else tarfile.REGTYPE, link
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        archive.addfile(member)
    return packed.getvalue()


ENTITIES = (
    '<?xml version="1.0"?><!DOCTYPE e [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><eagle>&b;</eagle>'
)
REFUSALS = {
    "empty": ("a.kicad_pcb", "", "no design found"),
    "picture": ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "no design found"),
    "altium": ("a.PcbDoc", b"\xd0\xcf\x11\xe0" + bytes(99), "Export ODB++"),
    "bom": ("a.csv", "Designator,Value\nR1,1k\n", "does not say where"),
    "cut-off board": ("a", "(kicad_pcb (version 4) (net 1", "ends before"),
    "cut-off gerber": ("a.gtl", "%FSLAX46Y46*%%MOMM*%X1", "cut off"),
    "cut-off zip": ("a.zip", zipped("a")[:40], "damaged"),
    "cut-off gzip": ("a.gz", gzip.compress(bytes(9999))[:30], "damaged"),
    "no parts": ("a", "(kicad_pcb (version 4))", "no parts"),
    "deep brackets": ("a", "(kicad_pcb " + "(a " * 300, "limit of 200"),
    "deep xml": ("a", "<IPC-2581>" + "<a>" * 300, "limit of 200"),
    "entities": ("a.brd", ENTITIES, "entities"),
    "zip member above": ("a.zip", zipped("../a"), "outside the archive"),
    "zip member on a drive": ("a.zip", zipped("C:\\a"), "outside the archive"),
    "tar member at the root": ("a.tgz", tarred("/a"), "outside the archive"),
    "tar link": ("a.tgz", tarred("a", "../../b"), "outside the archive"),
    "endless repeat": ("a.gtl", "%FSLAX46Y46*%%MOMM*%%SRX99999Y99999I1J1*%M02*", "limit"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_refusals_name_the_file_and_the_cause(case, write, cli):
    name, content, cause = REFUSALS[case]
    path = write({name: content})
    result = cli("design", path)
    assert (result.status, result.out) == (1, "")
    assert str(path) in result.err
    assert cause in result.err


@pytest.mark.parametrize(
    "content",
    [b"(kicad_pcb" + bytes(2000), gzip.compress(bytes(900)) * 3, zipped("a", bytes(2000))],
    ids=["plain", "gzip", "zip"],
)
def test_the_size_limit_counts_unpacked_bytes(content, write, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(InputError, match="GB unpacked"):
        read_design(write({"a": content}))


def test_a_folder_of_two_boards_asks_for_one(samples, write):
    text = samples["kicad9"]["b.kicad_pcb"]
    with pytest.raises(InputError, match="several boards"):
        read_design(write({"a.kicad_pcb": text, "b.kicad_pcb": text}))


@pytest.mark.parametrize("name", ["kicad9", "eagle", "ipc2581", "odbpp", "fabrication"])
@settings(max_examples=60)
@given(data=st.data())
def test_a_damaged_design_reads_or_is_refused(name, samples, write, data):
    files = dict(samples[name])
    victim = data.draw(st.sampled_from(sorted(files)))
    start = data.draw(st.integers(0, len(files[victim])))
    end = start + data.draw(st.integers(0, 12))
    junk = data.draw(st.sampled_from(["", "nan", "9e99", "-", "()", '"', "\n", "0", "\x00"]))
    files[victim] = files[victim][:start] + junk + files[victim][end:]
    path = write(files)
    try:
        x0, y0, x1, y1 = read_design(path).box_xyxy_mm
    except InputError as error:
        assert str(path) in str(error)
    else:
        assert x0 <= x1 and y0 <= y1
