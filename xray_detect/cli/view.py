"""`xray-detect view`."""

import sys
import threading
import webbrowser
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path

from dataset_gen.errors import UsageError
from xray_detect.models.card import read_card
from xray_detect.web.dataset import export_reviewed
from xray_detect.web.server import DEFAULT_PORT, Viewer
from xray_detect.web.workspace import Workspace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, metavar="DIR", help="results of label, annotate or inspect, or images")
    add("--port", type=int, metavar="N", help=f"default: {DEFAULT_PORT}, or else any free one")
    add("--no-browser", dest="browser", action="store_false", help="only print the address")
    add("--live", action="store_true", help="open the live verdict of `inspect --watch`")
    add("--model", type=Path, metavar="M", help="labels what is dropped in (default: shipped)")
    add("--export", type=Path, metavar="OUT", help="write the reviewed scans as COCO, and end")


def run(arguments: Namespace) -> int:
    if arguments.export:
        export = export_reviewed(Workspace(arguments.folder), arguments.export)
        for reason in export.left_out:
            print(f"xray-detect: {reason}", file=sys.stderr)
        print(f"Exported to {export.folder}. Images: {export.images:,}; parts: {export.parts:,}")
        return 1 if export.left_out else 0
    if arguments.port is not None and not 0 <= arguments.port < 2**16:
        raise UsageError("--port lies between 1 and 65535, or is 0 for any free one")
    if arguments.model:
        read_card(arguments.model)  # a wrong path is named now, and not at the first drop
    viewer = Viewer(arguments.folder, arguments.port, arguments.model)
    url = viewer.url + ("#live" if arguments.live else "")
    print(url, flush=True)
    print(f"Showing {arguments.folder}. Ctrl+C ends it.", file=sys.stderr)
    if arguments.browser:  # some browsers return only when they are closed
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
    with suppress(KeyboardInterrupt):
        viewer.run()
    return 0
