"""Install releases of TensorFlow, each in a folder of its own. Usage: tensorflow_releases.py FOLDER [RELEASE...]

FOLDER/RELEASE/python then runs that release. It needs pip, and micromamba for the Python 3.7 of those before 2.12.
"""

import shlex
import subprocess
import sys
from pathlib import Path

# The last patch of each.
WHEELS = """
    1.15.5 2.0.4 2.1.4 2.2.3 2.3.4 2.4.4 2.5.3 2.6.5 2.7.4 2.8.4 2.9.3 2.10.1 2.11.0
    2.12.1 2.13.1 2.14.1 2.15.1 2.16.2 2.17.1 2.18.1 2.19.1 2.20.0 2.21.0 2.22.1
""".split()  # noqa: SIM905
RELEASES = {wheel.rpartition(".")[0]: wheel for wheel in WHEELS}
LATEST = list(RELEASES)[-1]
# The latest release as built for GPUs, which alone lists their kernels.
FOR_GPUS = "gpu"
OLD_NEEDS = """
    numpy==1.18.5 protobuf==3.19.6 absl-py==0.15.0 termcolor==1.1.0 six wrapt==1.12.1 astor google-pasta
    opt-einsum==3.3.0 keras-preprocessing keras-applications astunparse flatbuffers==1.12 typing-extensions==3.7.4.3
    h5py==2.10.0 packaging
""".split()  # noqa: SIM905


def pip(python, *arguments):
    subprocess.run([python, "-m", "pip", "install", "-q", "--no-compile", *arguments], check=True)


def python_of(folder, version, *needs):
    """No release has a build for the Python that pbtxt needs."""
    home = folder / f"python{version}"
    if not (python := home / "bin" / "python").exists():
        create = ["micromamba", "create", "-qy", "-c", "conda-forge", "-p", home, f"python={version}", "pip"]
        subprocess.run(create, check=True)
        for arguments in needs:
            pip(python, *arguments)
    return python


def install(folder, release):
    """The path of a program that runs Python with that release."""
    home, wheel = folder / release, RELEASES.get(release, RELEASES[LATEST])
    launcher, number = home / "python", tuple(map(int, wheel.split(".")))
    if launcher.exists():
        return launcher
    package = "tensorflow" if release == FOR_GPUS or number < (2, 1) else "tensorflow-cpu"
    if number >= (2, 12):
        subprocess.run([python_of(folder, "3.11"), "-m", "venv", home], check=True)
        pip(python := home / "bin" / "python", f"{package}=={wheel}")
    else:
        gast = "0.2.2" if number < (2, 2) else "0.3.3" if number < (2, 5) else "0.4.0"
        more = [f"gast=={gast}", f"tensorflow-estimator=={release}.*", *[f"keras=={release}.*"] * (number >= (2, 6))]
        more += ["numpy==1.21.6"] * (number >= (2, 8))
        python = python_of(folder, "3.7", ["--no-deps", *OLD_NEEDS], ["requests"])
        pip(python, "--no-deps", "--target", home, f"{package}=={wheel}", *more)
    path = f"PYTHONPATH={shlex.quote(str(home))} " * (number < (2, 12))
    launcher.write_text(f'#!/bin/sh\n{path}TF_CPP_MIN_LOG_LEVEL=3 exec {shlex.quote(str(python))} "$@"\n')
    launcher.chmod(0o755)
    return launcher


if __name__ == "__main__":
    for name in sys.argv[2:] or [*RELEASES, FOR_GPUS]:
        print(install(Path(sys.argv[1]).resolve(), name), flush=True)
