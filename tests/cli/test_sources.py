"""What no compiler checks."""

import re
from collections import defaultdict

from examples import ROOT

TYPE = re.compile(r"(?:struct|class|enum class) (\w+)(?: : [^;(]*| final)? \{")


def shared_types(path):
    """The qualified names of the types that a file defines outside anonymous namespaces."""
    namespaces = []
    for line in path.read_text().splitlines():
        if opened := re.match(r"namespace ?([\w:]*) \{", line):
            namespaces.append(opened[1])
        elif line.startswith("}  // namespace") and namespaces:
            namespaces.pop()
        elif (defined := TYPE.match(line)) and "" not in namespaces:
            yield "::".join([*namespaces, defined[1]])


def test_no_two_types_share_a_name():
    """The linker would take the templates of one for those of the other."""
    files = defaultdict(set)
    for folder in ["core", "widgets", "app", "tests"]:
        for path in [*(ROOT / folder).rglob("*.h"), *(ROOT / folder).rglob("*.cpp")]:
            for name in shared_types(path):
                files[name].add(str(path.relative_to(ROOT)))
    assert files["cs::Value"] == {"core/ir/value.h"}
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
