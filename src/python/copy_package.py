#!/usr/bin/env python3
"""usage: copy_package.py SOURCE STAMP DEPFILE

Copies the package's Python files into the folder of STAMP, and removes those that have gone.
"""

import shutil
import sys
from pathlib import Path

source, stamp, depfile = map(Path, sys.argv[1:])
files = [path for suffix in ("py", "pyi", "typed") for path in source.rglob(f"*.{suffix}")]
for stale in stamp.parent.rglob("*.py"):
    stale.unlink()
for file in files:
    copy = stamp.parent / file.relative_to(source)
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy2(file, copy)

# A folder changes when a file is added to it.
inputs = (str(path).replace(" ", "\\ ") for path in {*files, *(file.parent for file in files)})
depfile.write_text(f"{stamp}: {' '.join(sorted(inputs))}\n")
stamp.touch()
