"""How to add an optional part to this very installation, wherever it came from."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

PACKAGES = {
    "atheris": ["atheris==3.0.0" if sys.version_info < (3, 12) else "atheris>=3.1"],
    "dask": ["distributed>=2025.1"],
    "dataset": ["datasets>=3", "huggingface_hub>=0.30", "pyarrow>=15"],
}


def install_command(extra: str) -> str:
    """It names the extra's packages and not redteam, a name that anyone could register."""
    home = Path(sys.prefix)
    if (home / "pipx_metadata.json").exists():
        installer = ["pipx", "inject", home.name]
    elif find_spec("pip"):
        installer = [sys.executable, "-m", "pip", "install"]
    elif _made_by_uv(home):
        installer = ["uv", "pip", "install", "--python", sys.executable]
    else:
        installer = ["pip", "--python", sys.executable, "install"]
    return shlex.join([*installer, *PACKAGES[extra]])


def _made_by_uv(home: Path) -> bool:
    settings = home / "pyvenv.cfg"
    return settings.exists() and b"\nuv = " in settings.read_bytes()
