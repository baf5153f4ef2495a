"""Prints what c2pa-python makes of a PNG, given the one root certificate to trust: read_c2pa.py PICTURE ROOT"""

import sys
from pathlib import Path

import c2pa  # type: ignore[import-untyped]

picture, root = map(Path, sys.argv[1:])
settings = {"trust": {"trust_anchors": root.read_text()}, "verify": {"remote_manifest_fetch": False}}
with (
    c2pa.Context.from_dict(settings) as context,
    picture.open("rb") as stream,
    c2pa.Reader("image/png", stream, context=context) as reader,
):
    print(reader.json())
