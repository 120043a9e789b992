"""Where nsbench keeps things unless it is told otherwise, and the paths that users type."""

import os
from pathlib import Path

OUTPUTS = Path("outputs")
DEFAULT_CACHE = OUTPUTS / ".cache"


def user_path(text: str | Path) -> Path:
    """Expands ~. As in a shell, a ~name that is nobody's home stays as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises instead)


def compiled_code_folder() -> Path:
    home = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or "~/.cache"
    return user_path(home) / "nsbench" / "compiled"
