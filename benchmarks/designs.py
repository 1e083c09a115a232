"""Times the KiCad reader on a large board against one `re.findall` of the board's tokens.

python benchmarks/designs.py [BOARD.kicad_pcb[.gz]]
"""

import gzip
import re
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from dataset_gen.designs import read_design

LARGEST = Path(__file__).parents[2] / "shared/designs/kicad/v9-vme-wren/vme-wren.kicad_pcb.gz"
TOKEN = r'"(?:[^"\\]|\\.)*"|[()]|[^\s()"]+'


def best_seconds(job: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    path = Path(sys.argv[1]) if len(sys.argv) > 1 else LARGEST
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    text = data.decode()
    with tempfile.TemporaryDirectory() as folder:
        board = Path(folder) / "board.kicad_pcb"
        board.write_bytes(data)
        reading = best_seconds(lambda: read_design(board))
    tokens = best_seconds(lambda: re.findall(TOKEN, text))
    print(f"{len(data) / 1e6:.0f} MB: read_design {reading:.2f} s, re.findall {tokens:.2f} s")
    print(f"ratio {reading / tokens:.1f}")


if __name__ == "__main__":
    main()
