"""The inner structure of packages. A new family is one painter and one row of `_FAMILIES`."""

import re
from collections.abc import Callable

from dataset_gen.simulate.package import Package
from dataset_gen.simulate.packages import (
    connectors,
    crystals,
    diodes,
    electromechanical,
    leaded,
    leadless,
    magnetics,
    passives,
    switches,
)
from dataset_gen.simulate.packages.kit import Painter

Test = Callable[[Package], bool]


def _named(pattern: str) -> Test:
    return lambda package: bool(re.search(pattern, package.name, re.IGNORECASE))


def _wider_than(width_mm: float) -> Test:
    return lambda package: min(package.length, package.width) > width_mm


def _through_hole(package: Package) -> bool:
    return package.through_hole


def _has_tab(package: Package) -> bool:
    areas = sorted(land.area for land in package.lands)
    return areas[-1] > 1.8 * areas[0]


def _any(package: Package) -> bool:
    return True


# For each class, the first row whose test holds.
_FAMILIES: dict[str, list[tuple[Test, Painter]]] = {
    "resistor": [
        (_through_hole, passives.axial_resistor),
        (_named("shunt|sense"), passives.shunt_resistor),
        (_any, passives.chip_resistor),
    ],
    "capacitor": [(_through_hole, passives.leaded_capacitor), (_any, passives.ceramic_capacitor)],
    "polar_capacitor": [
        (_through_hole, passives.can_capacitor),
        (_named("elec|radial|panasonic|alumin"), passives.can_capacitor),
        (_any, passives.tantalum_capacitor),
    ],
    "inductor": [
        (_named("toroid"), magnetics.toroid),
        (_named("wound|lqw|coilcraft_0|choke"), magnetics.wound_chip_inductor),
        (_wider_than(1.55), magnetics.power_inductor),
        (_any, magnetics.multilayer_inductor),
    ],
    "diode": [
        (_through_hole, diodes.glass_diode),
        (_named("melf|sod.?80"), diodes.glass_diode),
        (_wider_than(2.2), diodes.moulded_diode),
        (_any, diodes.small_outline_diode),
    ],
    "led": [
        (_through_hole, diodes.lamp_led),
        (_named("side"), diodes.side_view_led),
        (_named("ceramic|cree.?x|luxeon|oslon"), diodes.ceramic_led),
        (_wider_than(1.9), diodes.lead_frame_led),
        (_any, diodes.chip_led),
    ],
    "sot": [(_has_tab, leaded.power_transistor), (_any, leaded.small_outline_transistor)],
    "sop": [(_any, leaded.small_outline)],
    "qfp": [(_any, leaded.quad_flat)],
    "qfn": [(_any, leadless.flat_no_lead)],
    "bga": [(_any, leadless.ball_array)],
    "crystal": [
        (_named("hc.?49|hc.?52"), crystals.can_crystal),
        (_named("cylinder|fork|mc.?[134]0?[46]|abs25"), crystals.tuning_fork_crystal),
        (_any, crystals.ceramic_crystal),
    ],
    "connector": [
        (_named("usb|hdmi|rj.?45|d.?sub|displayport|sfp|type.?c"), connectors.shell_connector),
        (_named(r"card|micro.?sd|\bsd|sim|tf.?\d"), connectors.card_socket),
        (_named("jack|audio|barrel"), connectors.jack),
        (_named("batt|coin"), connectors.battery_holder),
        (_named(r"coax|u\.?fl|sma|ipex"), connectors.coaxial_connector),
        (_named("terminal"), connectors.screw_terminal),
        (_named("header|socket|strip"), connectors.pin_header),
        (_through_hole, connectors.pin_header),
        (_any, connectors.blade_connector),
    ],
    "switch": [
        (_named("dip"), switches.dip_switch),
        (_named("slide|spdt|dpdt"), switches.slide_switch),
        (_any, switches.tactile_switch),
    ],
    "other": [
        (_named("buzz|speaker|sounder"), electromechanical.sounder),
        (_named("trim|potent"), electromechanical.trimmer),
        (_named("relay"), electromechanical.relay),
    ],
}


def painter_for(package: Package) -> Painter:
    rows = _FAMILIES.get(package.class_name, []) if package.lands else []
    return next((paint for test, paint in rows if test(package)), electromechanical.plain_body)
