"""A loopback server with synthetic stand-ins for the catalogue's downloads."""

import json
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import netCDF4

from teleconnect.algorithms.prepare import download

from .fields import climate
from .files import write_nc

_INDEX = " 1990 1990\n 1990 1 2 3 4 5 6 7 8 7 6 5 4\n -99.9\n"


class _Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def mirror(folder):
    """Gives the text of a catalogue whose addresses all lead here."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=str(folder)))
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    entries = json.loads(json.dumps(download.catalogue()))
    for name, entry in entries.items():
        if "variable" in entry:
            with netCDF4.Dataset(write_nc(folder / name, climate()), "a") as file:
                file.renameVariable("v", entry["variable"])
        else:
            (folder / name).write_text(_INDEX)
        for key in [key for key in entry if key.endswith("url")]:
            entry[key] = f"http://127.0.0.1:{server.server_port}/{name}"
    try:
        yield json.dumps(entries)
    finally:
        server.shutdown()
        server.server_close()
