"""Install the last commit from a wheel and from a git URL, each in a new environment, and run gestkit demo there."""

import subprocess
import sys
import time
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

url = f"git+{Path(__file__).resolve().parents[1].as_uri()}"
with TemporaryDirectory() as name:
    folder = Path(name)
    subprocess.run([sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", folder, url], check=True)
    for kind, target in {"wheel": next(folder.glob("*.whl")), "git URL": url}.items():
        venv.create(folder / kind, with_pip=True)
        subprocess.run([folder / kind / "bin/pip", "install", "--quiet", target], check=True)
        start = time.perf_counter()
        subprocess.run([folder / kind / "bin/gestkit", "demo"], cwd=folder, check=True)
        print(f"{kind}: the demo took {time.perf_counter() - start:.1f} s\n", flush=True)
