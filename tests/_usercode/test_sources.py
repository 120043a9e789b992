from pathlib import Path

import nsbench
from nsbench._usercode.importer import ModuleText
from nsbench._usercode.sources import imported_by


def test_the_quick_scan_of_our_own_imports_misses_none_that_parsing_finds():
    root = Path(nsbench.__file__).parent
    for path in root.rglob("*.py"):
        source = ModuleText(path, path.read_bytes())
        parsed = {name for name in imported_by("theirs", source) if name.startswith("nsbench.")}
        assert parsed <= set(imported_by("nsbench.ours", source)), path
