import os
import struct
import zlib

import cv2
import numpy as np
import pydicom
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from dataset_gen.errors import InputError
from dataset_gen.radiograph import count_pages, read_pages, read_radiograph
from dataset_gen.window import to_8_bit

GREY = np.random.default_rng(0).integers(0, 256, (24, 40), np.uint8)
DEEP = GREY.astype(np.uint16) * 16 + 3  # 12 bits in 16


def write_dicom(path, pixels, photometric="MONOCHROME2", syntax=None, **tags):
    data = pydicom.Dataset()
    data.SOPClassUID = pydicom.uid.DigitalXRayImageStorageForPresentation
    data.set_pixel_data(pixels, photometric, 12)
    data.update(tags)
    if syntax == pydicom.uid.RLELossless:
        data.compress(syntax)
    elif syntax:
        data.file_meta.TransferSyntaxUID = syntax
    data.save_as(path, enforce_file_format=True)


def by_pillow(pixels, mode=None, kind="PNG", **options):
    return lambda path: Image.fromarray(pixels).convert(mode).save(path, kind, **options)


def by_tifffile(pixels, **options):
    return lambda path: tifffile.imwrite(path, pixels, **options)


def by_opencv(pixels, suffix):
    return lambda path: path.write_bytes(cv2.imencode(suffix, pixels)[1])


PALETTE = np.tile(np.arange(255, -1, -1, dtype=np.uint16) * 257, (3, 1))
FILES = {
    "png": (by_pillow(GREY), GREY),
    "png 16": (by_pillow(DEEP), DEEP),
    "png 16 rgb": (by_opencv(np.dstack([DEEP] * 3), ".png"), DEEP),
    "png rgba": (by_pillow(GREY, "RGBA"), GREY),
    "png grey and alpha": (by_pillow(GREY, "LA"), GREY),
    "png palette": (by_pillow(GREY, "P"), GREY),
    "bmp": (by_pillow(GREY, kind="BMP"), GREY),
    "bmp padded": (by_opencv(np.dstack([GREY] * 3 + [0 * GREY]), ".bmp"), GREY),
    "webp": (by_pillow(GREY, kind="WEBP", lossless=True), GREY),
    "tiff big-endian": (by_tifffile(DEEP, byteorder=">"), DEEP),
    "bigtiff tiled": (by_tifffile(DEEP, bigtiff=True, tile=(16, 16), compression="lzw"), DEEP),
    "tiff float": (by_tifffile(np.float32(GREY / 7 - 9)), np.float32(GREY / 7 - 9)),
    "tiff half": (by_tifffile(np.float16(GREY)), np.float32(GREY)),
    "tiff uint32": (by_tifffile(np.uint32(DEEP)), np.float32(DEEP)),
    "tiff signed": (by_tifffile(np.int16(DEEP) - 2000), np.int16(DEEP) - 2000),
    "tiff white is zero": (by_tifffile(255 - GREY, photometric="miniswhite"), GREY),
    "tiff one bit": (by_pillow(GREY > 99, kind="TIFF"), np.uint8(GREY > 99)),
    "tiff planes": (
        by_tifffile(np.stack([DEEP] * 3), photometric="rgb", planarconfig="separate"),
        DEEP,
    ),
    "tiff palette": (by_tifffile(255 - GREY, colormap=PALETTE), np.uint16(GREY) * 257),
    "tiff grey and alpha": (by_pillow(GREY, "LA", "TIFF"), GREY),
    "dicom": (lambda path: write_dicom(path, DEEP), DEEP),
    "dicom monochrome1": (lambda path: write_dicom(path, 4095 - DEEP, "MONOCHROME1"), DEEP),
    "dicom rle": (lambda path: write_dicom(path, DEEP, syntax=pydicom.uid.RLELossless), DEEP),
    "dicom deflated": (
        lambda path: write_dicom(path, DEEP, syntax=pydicom.uid.DeflatedExplicitVRLittleEndian),
        DEEP,
    ),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_format_gives_the_pixels_that_were_saved_whatever_its_name(tmp_path, kind):
    write, expected = FILES[kind]
    write(path := tmp_path / "röntgen 板.jpg")
    radiograph = read_radiograph(path)
    assert radiograph.pixels.dtype == expected.dtype
    np.testing.assert_array_equal(radiograph.pixels, expected)
    assert (radiograph.pixel_size_mm, radiograph.colour_share) == (None, 0)
    assert to_8_bit(radiograph.pixels).max() == 255


@pytest.mark.parametrize("kind", FILES)
def test_a_cut_file_is_refused(tmp_path, kind):
    FILES[kind][0](path := tmp_path / "scan")
    content = path.read_bytes()
    for length in (0, 9, len(content) // 2, len(content) * 9 // 10):
        path.write_bytes(content[:length])
        with pytest.raises(InputError, match="scan: "):
            list(read_pages(path))


@pytest.mark.parametrize("progressive", [False, True])
def test_a_cut_jpeg_is_refused_and_not_filled_with_grey(tmp_path, progressive):
    Image.fromarray(GREY).save(path := tmp_path / "a.jpg", progressive=progressive)
    path.write_bytes(path.read_bytes()[:-60])
    with pytest.raises(InputError, match="cut short"):
        read_radiograph(path)


@given(st.sampled_from(sorted(FILES)), st.integers(0, 400), st.binary(min_size=1, max_size=2))
def test_damage_gives_a_radiograph_or_a_message(tmp_path_factory, kind, place, junk):
    FILES[kind][0](path := tmp_path_factory.mktemp("damage") / "scan")
    content = path.read_bytes()
    path.write_bytes(content[:place] + junk + content[place + len(junk) :])
    try:
        assert np.isfinite(read_radiograph(path).pixels).all()
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
def test_rotation_is_applied_as_pillow_applies_it(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    Image.fromarray(GREY).convert("RGB").save(path := tmp_path / f"a{suffix}", exif=exif)
    shown = np.array(ImageOps.exif_transpose(Image.open(path)).convert("L"))
    np.testing.assert_allclose(read_radiograph(path).pixels, shown, atol=1)


def test_pixels_without_a_value_take_the_median(tmp_path):
    holed = np.full((9, 9), 5, np.float32)
    holed[0, :3] = np.nan, np.inf, -np.inf
    tifffile.imwrite(tmp_path / "a.tif", holed)
    assert (read_radiograph(tmp_path / "a.tif").pixels == 5).all()
    visible = np.uint8(np.isfinite(holed))
    Image.fromarray(np.dstack([visible * 5, visible * 255])).save(tmp_path / "a.png")
    assert (read_radiograph(tmp_path / "a.png").pixels == 5).all()
    tifffile.imwrite(tmp_path / "a.tif", holed * np.nan)
    with pytest.raises(InputError, match="finite"):
        read_radiograph(tmp_path / "a.tif")


def test_pages_and_frames_come_in_order_without_thumbnails(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as tiff:
        tiff.write(DEEP[::4, ::4], subfiletype=1)
        tiff.write(DEEP)
        tiff.write(DEEP + 1)
    write_dicom(tmp_path / "a.dcm", np.stack([DEEP, DEEP + 1]))
    for path in (tmp_path / "a.tif", tmp_path / "a.dcm"):
        assert count_pages(path) == 2
        np.testing.assert_array_equal([p.pixels for p in read_pages(path)], [DEEP, DEEP + 1])
        np.testing.assert_array_equal(read_radiograph(path, 1).pixels, DEEP + 1)
        with pytest.raises(InputError, match="no page 2"):
            read_radiograph(path, 2)


def test_a_stack_that_lists_only_its_first_page_gives_them_all(tmp_path):
    stack = np.stack([DEEP, DEEP + 1, DEEP + 2])  # as ImageJ saves those over 4 GB
    tifffile.imwrite(tmp_path / "a.tif", stack, imagej=True, truncate=True, byteorder=">")
    np.testing.assert_array_equal([p.pixels for p in read_pages(tmp_path / "a.tif")], stack)


def test_a_tiff_cut_between_pages_is_not_taken_for_a_shorter_one(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", np.stack([DEEP] * 5))
    path.write_bytes(path.read_bytes()[: 2 * DEEP.nbytes])
    pages = read_pages(path)
    np.testing.assert_array_equal(next(pages).pixels, DEEP)
    with pytest.raises(InputError, match="cut short"):
        next(pages)


def test_an_oversized_image_is_refused_from_its_header(tmp_path):
    Image.fromarray(GREY).save(path := tmp_path / "a.png")
    content = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", 30000, 30000) + content[24:29]
    path.write_bytes(content[:12] + header + struct.pack(">I", zlib.crc32(header)) + content[33:])
    with pytest.raises(InputError, match="limit of 500 megapixels"):
        read_radiograph(path)


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.png")
    with pytest.raises(InputError, match="not a regular file"):
        read_radiograph(tmp_path / "a.png")


@pytest.mark.parametrize(
    ("options", "size_mm"),
    [
        ({"resolution": (115, 115), "resolutionunit": "centimeter"}, 10 / 115),
        ({"resolution": (1270, 1270), "resolutionunit": "inch"}, 0.02),
        ({"resolution": (1270, 635), "resolutionunit": "inch"}, None),
        ({"resolution": (72, 72), "resolutionunit": "inch"}, None),
        ({"resolution": (300, 300), "resolutionunit": "inch"}, None),
        ({"resolution": (118.11, 118.11), "resolutionunit": "centimeter"}, None),  # 300 dpi
        ({"resolution": (500, 500), "resolutionunit": "none"}, None),
        ({"imagej": True, "resolution": (0.04, 0.04), "metadata": {"unit": "micron"}}, 0.025),
        ({"ome": True, "metadata": {"PhysicalSizeX": 13.0, "PhysicalSizeY": 13.0}}, 0.013),
    ],
)
def test_pixel_size_from_tiff_tags(tmp_path, options, size_mm):
    tifffile.imwrite(tmp_path / "a.tif", DEEP, **options)
    radiograph = read_radiograph(tmp_path / "a.tif")
    assert radiograph.pixel_size_mm == pytest.approx(size_mm)
    assert radiograph.pixel_size_source == (size_mm and "tag")


@pytest.mark.parametrize(
    ("tags", "size_mm"),
    [
        ({"PixelSpacing": [0.05, 0.05]}, 0.05),
        ({"ImagerPixelSpacing": [0.2, 0.2]}, None),
        ({"ImagerPixelSpacing": [0.2, 0.2], "PixelSpacing": [0.2, 0.2]}, None),
        ({"ImagerPixelSpacing": [0.2, 0.2], "EstimatedRadiographicMagnificationFactor": 8}, 0.025),
        (
            {
                "ImagerPixelSpacing": [0.2, 0.2],
                "DistanceSourceToDetector": 1000,
                "DistanceSourceToPatient": 100,
            },
            0.02,
        ),
    ],
)
def test_a_detectors_pitch_counts_only_with_the_magnification(tmp_path, tags, size_mm):
    write_dicom(tmp_path / "a.dcm", DEEP, **tags)
    assert read_radiograph(tmp_path / "a.dcm").pixel_size_mm == pytest.approx(size_mm)


def test_nikons_sidecar_gives_the_size_that_nikon_states_for_a_voxel(tmp_path, shared):
    sidecar = (shared / "radiographs/formats/radiogram.xtekct").read_bytes()
    (tmp_path / "board.xtekct").write_bytes(sidecar)
    tifffile.imwrite(tmp_path / "board_0001.tif", np.zeros((2000, 1500), np.uint8))
    tifffile.imwrite(tmp_path / "board_0002.tif", np.zeros((1000, 750), np.uint8))
    assert read_radiograph(tmp_path / "board_0001.tif").pixel_size_mm == pytest.approx(0.01361484)
    assert read_radiograph(tmp_path / "board_0002.tif").pixel_size_mm is None


@pytest.mark.parametrize("name", ["big-endian-16bit.tif", "inverted-16bit.png"])
def test_real_scanner_files_read_as_pillow_reads_them(shared, name):
    path = shared / "radiographs/formats" / name
    np.testing.assert_array_equal(read_radiograph(path).pixels, np.array(Image.open(path)))


def test_colour_share_tells_photographs_from_tints_and_notes(tmp_path):
    def share(colours):
        Image.fromarray(np.uint8(colours)).save(tmp_path / "a.png")
        return read_radiograph(tmp_path / "a.png").colour_share

    tinted = GREY[..., None] * np.array([0.5, 0.7, 1.0])
    noted = tinted.copy()
    noted[:1] = (255, 0, 0)
    assert share(tinted) == 0
    assert share(noted) == pytest.approx(1 / 24, abs=0.01)
    assert share(np.random.default_rng(1).integers(0, 256, (24, 40, 3))) > 0.8
