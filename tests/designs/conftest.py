"""One small board, written by hand in each format.

It is 30 x 20 mm. R1 is an 0603 on top at (10, 5), turned 90 degrees. U1 is a SOT-23 on the bottom
at (20, 10), turned 30. A via is at (15, 5). All is seen from the top, y down.
"""

import math
from functools import cache

import pytest

from dataset_gen.designs import read_design

COS, SIN = math.cos(math.radians(30)), math.sin(math.radians(30))
R1_PADS = {"1": (10, 5.8), "2": (10, 4.2)}
SOT_PINS = {"1": (-1, 0.95), "2": (-1, -0.95), "3": (1, 0)}  # in the library, y up
U1_PADS = {n: (20 + u * COS + v * SIN, 10 - u * SIN + v * COS) for n, (u, v) in SOT_PINS.items()}


def kicad(version=20240108):
    old = version < 20211014
    head = "module" if old else "footprint"
    text = "fp_text reference" if version < 20240108 else 'property "Reference"'
    value = "fp_text value" if version < 20240108 else 'property "Value"'
    pad_net, track_net = ('"GND"', '"GND"') if version > 20260000 else ("1 GND", "1")
    top, bottom = ("Front", "Back") if old else ("F.Cu", "B.Cu")
    sot = "".join(
        f"(pad {n} smd rect (at {u} {v} 30) (size 0.9 0.6) (layers {bottom} B.Paste))"
        for n, (u, v) in SOT_PINS.items()
    )
    return f"""(kicad_pcb (version {version}) (general (thickness 1.2))
  (layers (0 {top} signal) ({31 if version < 20241229 else 2} {bottom} signal) (44 Edge.Cuts user))
  {"(net 1 GND)" * (version < 20260000)}
  ({head} "Lib:R_0603" (layer {top}) (at 10 5 90) ({text} R1) ({value} "10k \\"1%\\" (x)")
    (fp_line (start -0.8 -0.4) (end 0.8 0.4) (layer F.Fab) (width 0.1))
    (fp_line (start -0.8 0.4) (end 0.8 -0.4) (layer F.Fab) (width 0.1))
    (fp_line (start -5 -5) (end 5 5) (layer F.CrtYd) (width 0.1))
    (pad 1 smd rect (at -0.8 0 90) (size 0.8 0.9) (layers {top} F.Paste) (net {pad_net}))
    (pad 2 smd rect (at 0.8 0 90) (size 0.8 0.9) (layers {top} F.Paste)))
  ({head} "Lib:SOT-23" (layer {bottom}) (at 20 10 30) ({text} U1) ({value} LDO) {sot})
  ({head} "Lib:Artwork" (layer {top}) (at 3 3) ({text} G1))
  (segment (start 10 5.8) (end 15 5) (width 0.25) (layer {top}) (net {track_net}))
  (via (at 15 5) (size 0.6) (drill 0.3) (layers {top} {bottom}) (net {track_net}))
  (gr_poly (pts (xy 0 0) (xy 30 0) (xy 30 20) (xy 0 20)) (layer Edge.Cuts) (width 0.1))
)"""


def eagle():
    sot = "".join(
        f'<smd name="{n}" x="{u}" y="{v}" dx="0.9" dy="0.6" layer="1"/>'
        for n, (u, v) in SOT_PINS.items()
    )
    corners = [(0, 0), (30, 0), (30, -20), (0, -20), (0, 0)]
    edge = "".join(
        f'<wire x1="{a}" y1="{b}" x2="{c}" y2="{d}" width="0" layer="20"/>'
        for (a, b), (c, d) in zip(corners, corners[1:])  # noqa: RUF007
    )
    return f"""<?xml version="1.0"?><!DOCTYPE eagle SYSTEM "eagle.dtd"><eagle><drawing><board>
<plain>{edge}</plain><libraries><library name="l"><packages><package name="SOT-23">{sot}</package>
<package name="R_0603"><smd name="1" x="-0.8" y="0" dx="0.8" dy="0.9" layer="1"/>
<smd name="2" x="0.8" y="0" dx="0.8" dy="0.9" layer="1"/></package></packages></library></libraries>
<elements><element name="R1" library="l" package="R_0603" value="10k" x="10" y="-5" rot="R90"/>
<element name="U1" library="l" package="SOT-23" value="LDO" x="20" y="-10" rot="MR150"/></elements>
<signals><signal name="GND"><contactref element="R1" pad="1"/>
<wire x1="10" y1="-5.8" x2="15" y2="-5" width="0.25" layer="1"/>
<via x="15" y="-5" drill="0.3" diameter="0.6"/></signal></signals></board></drawing></eagle>"""


def ipc2581():
    def pads(ref, places, shape, turn):
        return "".join(
            f'<Set net="{"GND" * ((ref, n) == ("R1", "1"))}"><Pad><Xform rotation="{turn}"/>'
            f'<Location x="{x}" y="{-y}"/><StandardPrimitiveRef id="{shape}"/>'
            f'<PinRef componentRef="{ref}" pin="{n}"/></Pad></Set>'
            for n, (x, y) in places.items()
        )

    pins = "".join(
        f'<Pin number="{n}"><Location x="{u}" y="{v}"/><StandardPrimitiveRef id="S"/></Pin>'
        for n, (u, v) in SOT_PINS.items()
    )
    return f"""<?xml version="1.0"?><IPC-2581 xmlns="http://webstds.ipc.org/2581" revision="C">
<Content><DictionaryStandard units="MICRON">
<EntryStandard id="R"><RectCenter width="800" height="900"/></EntryStandard>
<EntryStandard id="S"><RectCenter width="900" height="600"/></EntryStandard>
</DictionaryStandard></Content><Ecad><CadHeader units="MILLIMETER"/><CadData>
<Layer name="T" layerFunction="SIGNAL" side="TOP"/><Layer name="D" layerFunction="DRILL"/>
<Layer name="B" layerFunction="SIGNAL" side="BOTTOM"/><Step><Profile><Polygon>
<PolyBegin x="0" y="0"/><PolyStepSegment x="30" y="0"/><PolyStepSegment x="30" y="-20"/>
<PolyStepSegment x="0" y="-20"/><PolyStepSegment x="0" y="0"/></Polygon></Profile>
<Package name="R_0603"/><Package name="SOT-23">{pins}</Package>
<Component refDes="R1" packageRef="R_0603" layerRef="T"><Xform rotation="90"/>
<Location x="10" y="-5"/></Component><Component refDes="U1" packageRef="SOT-23" layerRef="B">
<Xform rotation="150" mirror="true"/><Location x="20" y="-10"/></Component>
<LayerFeature layerRef="T">{pads("R1", R1_PADS, "R", 90)}<Set net="GND"><Features>
<Line startX="10" startY="-5.8" endX="15" endY="-5"><LineDesc lineWidth="0.25"/></Line></Features>
</Set></LayerFeature><LayerFeature layerRef="B">{pads("U1", U1_PADS, "S", 30)}</LayerFeature>
<LayerFeature layerRef="D"><Set><Hole diameter="0.3" platingStatus="VIA" x="15" y="-5"/></Set>
</LayerFeature></Step></CadData></Ecad></IPC-2581>"""


def odbpp():
    def flashes(places, clockwise):
        return "".join(f"P {x} {-y} 0 P 0 8 {clockwise}\n" for x, y in places.values())

    def toeprints(places):
        return "".join(f"TOP {i} 0 0 0 N 0 0 {name}\n" for i, name in enumerate(places))

    layers = enumerate([("SIGNAL", "T"), ("SIGNAL", "B"), ("DRILL", "D")])
    pins = "".join(f"PIN {n} S {u} {v} 0 U U\nCR {u} {v} 0.3\n" for n, (u, v) in SOT_PINS.items())
    step = "job/steps/pcb"
    return {
        "job/misc/info": "UNITS=MM\n",
        "job/matrix/matrix": "".join(
            f"LAYER {{\nROW={row}\nCONTEXT=BOARD\nTYPE={kind}\nNAME={name}\n}}\n"
            for row, (kind, name) in layers
        ),
        f"{step}/profile": "S P 0\nOB 0 0 I\nOS 30 0\nOS 30 -20\nOS 0 -20\nOS 0 0\nOE\nSE\n",
        f"{step}/eda/data": "LYR t b\nNET GND\nSNT TOP T 0 0\nFID C 0 0\nSNT TRC\nFID C 0 2\n"
        "NET $NONE$\nSNT TOP T 0 1\nFID C 0 1\n"
        + "".join(f"SNT TOP B 0 {i}\nFID C 1 {i}\n" for i in range(3))
        + f"PKG R_0603 1 0 0 0 0\nPKG SOT-23 1 0 0 0 0\n{pins}",
        f"{step}/layers/t/features": f"$0 rect800x900\n$1 r250\n{flashes(R1_PADS, 270)}"
        "L 10 -5.8 15 -5 1 P 0\n",
        f"{step}/layers/b/features": f"$0 rect900x600\n{flashes(U1_PADS, 330)}",
        f"{step}/layers/d/features": "$0 r300\nP 15 -5 0 P 0 0\n",
        f"{step}/layers/comp_+_top/components": f"CMP 0 10 -5 270 N R1 10k\n{toeprints(R1_PADS)}",
        f"{step}/layers/comp_+_bot/components": f"CMP 1 20 -10 330 M U1 LDO\n{toeprints(U1_PADS)}",
    }


def gerber(body):
    return f"%FSLAX46Y46*%\n%MOMM*%\n{body}\nM02*\n"


def fabrication():
    def at(x, y):
        return f"X{round(x * 1e6)}Y{round(-y * 1e6)}"

    def flashes(ref, places):
        return "".join(
            f"%TO.P,{ref},{n}*%\n%TO.N,{'GND' * ((ref, n) == ('R1', '1'))}*%\n{at(*p)}D03*\n%TD*%\n"
            for n, p in places.items()
        )

    edge = "".join(f"{at(*corner)}D01*\n" for corner in [(30, 0), (30, 20), (0, 20), (0, 0)])
    return {
        "b.gtl": gerber(
            "%ADD10R,0.9X0.8*%\n%ADD11C,0.25*%\n%ADD12C,0.6*%\nD10*\n"
            f"{flashes('R1', R1_PADS)}D11*\n{at(10, 5.8)}D02*\n{at(15, 5)}D01*\n"
            f"D12*\n{at(15, 5)}D03*"
        ),
        "b.gbl": gerber(f"%AMT*21,1,0.9,0.6,0,0,30*%\n%ADD10T*%\nD10*\n{flashes('U1', U1_PADS)}"),
        "b.gko": gerber(f"%ADD10C,0.1*%\nD10*\nX0Y0D02*\n{edge}"),
        "b.drl": "M48\nMETRIC\nT1C0.3\n%\nT1\nX15.0Y-5.0\nM30\n",
        "b.csv": "Ref,Val,Package,PosX,PosY,Rot,Side\n"
        "R1,10k,R_0603,10,-5,90,top\nU1,LDO,SOT-23,20,-10,30,bottom\n",
    }


@pytest.fixture(scope="session")
def samples():
    """The files of the small board in each format, by name."""
    versions = {4: 4, 5: 20171130, 6: 20211014, 8: 20240108, 9: 20241229, 10: 20260206}
    return {
        **{f"kicad{name}": {"b.kicad_pcb": kicad(stamp)} for name, stamp in versions.items()},
        "eagle": {"b.brd": eagle()},
        "ipc2581": {"b.cvg": ipc2581()},
        "odbpp": odbpp(),
        "fabrication": fabrication(),
    }


@pytest.fixture(scope="session")
def true_pads():
    return {"R1": R1_PADS, "U1": U1_PADS}


@pytest.fixture(scope="session")
def write(tmp_path_factory):
    """Writes files into a new folder; gives the file if there is one, else the folder."""

    def write_files(files):
        folder = tmp_path_factory.mktemp("design")
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return folder / name if len(files) == 1 else folder

    return write_files


@pytest.fixture(scope="session")
def real(shared):
    """Reads a design below shared/designs, once."""
    return cache(lambda name: read_design(shared / "designs" / name))
