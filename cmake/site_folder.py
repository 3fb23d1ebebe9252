"""Prints the folder for Python modules under a prefix, relative to it."""

import os
import site
import sys
import sysconfig

prefix = os.path.abspath(sys.argv[1])
# For /usr and /usr/local, Debian's Python has folders of its own.
searched = [each for each in site.getsitepackages() if each.startswith(f"{prefix}/lib")]
usual = sysconfig.get_path("platlib", "posix_prefix", {"platbase": prefix})
print(os.path.relpath([*searched, usual][0], prefix))
