"""Download the wheels that 64-bit Raspberry Pi OS needs for the base install and the hands extra, or fail."""

import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

RELEASES = {"Bookworm": ("3.11", 36), "Trixie": ("3.13", 41)}
"""Each one's Python, and its minor version of glibc 2."""

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for release, (python, glibc) in RELEASES.items():
    platforms = [f"--platform=manylinux{tag}_aarch64" for tag in ("2014", *(f"_2_{n}" for n in range(17, glibc + 1)))]
    for install, packages in {
        "base": project["dependencies"],
        "hands": project["optional-dependencies"]["hands"],
    }.items():
        with TemporaryDirectory() as folder:
            options = ["--quiet", "--only-binary=:all:", "--python-version", python, *platforms, "--dest", folder]
            subprocess.run([sys.executable, "-m", "pip", "download", *options, *packages], check=True)
            wheels = sorted(Path(folder).iterdir())
            print(f"{release}, {install}: {len(wheels)} wheels, {sum(w.stat().st_size for w in wheels) / 1e6:.0f} MB")
            print(*(f"  {wheel.name}" for wheel in wheels if "aarch64" in wheel.name), sep="\n", flush=True)
