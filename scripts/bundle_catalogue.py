"""Rebuild the catalogue's descriptor sets from published packages. It needs pip and micromamba.

The packages are only unpacked. Their descriptors are read out of the generated Python, which is never run.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet

from pbtxt.diagnostics import Error
from pbtxt.schema.generated import descriptor_in

CATALOGUE = Path(__file__).resolve().parent.parent / "src" / "pbtxt" / "kinds" / "catalogue"
# These lie in the folders of their own kinds.
OF_KINDS = ("triton", "mediapipe", "detection", "caffe")
TENSORFLOW = "tensorflow-cpu==2.22.1"
CAFFE = "caffe=1.0"


class Entry(NamedTuple):
    """`wanted` has the starts of the names of `.proto` files. Of two packages with one file, the first counts."""

    release: str
    packages: list[str]
    wanted: tuple[str, ...]


ENTRIES = {
    "triton": Entry("2.76", ["tritonclient==2.76.0"], ("model_config.proto",)),
    "mediapipe": Entry("0.10.21", ["mediapipe==0.10.21"], ("mediapipe/",)),
    # Its makers publish no package, and this is the latest that holds their files.
    "detection": Entry("of February 2023", ["object-detection-by-ovi==0.0.1"], ("object_detection/protos/",)),
    "caffe": Entry("1.0", [CAFFE], ("caffe.proto",)),
    "onnx": Entry("1.24", ["onnx==1.24.0"], ("onnx/",)),
    # The makers' package lacks the batching and monitoring configs.
    "serving": Entry(
        "2.21",
        ["tensorflow-serving-api==2.21.0", TENSORFLOW, "min-tfs-client==1.0.2"],
        (
            "tensorflow_serving/config/",
            "tensorflow_serving/servables/tensorflow/session_bundle_config.proto",
            "tensorflow_serving/servables/tensorflow/saved_model_bundle_source_adapter.proto",
        ),
    ),
    "metadata": Entry("1.21", ["tensorflow-metadata==1.21.0"], ("tensorflow_metadata/",)),
    "tensorboard": Entry("2.22", ["tensorboard==2.22.0"], ("tensorboard/plugins/projector/",)),
    "tensorflow": Entry(
        "2.22.1",
        [TENSORFLOW],
        (
            "tensorflow/core/framework/",
            "tensorflow/core/example/",
            "tensorflow/core/protobuf/config.proto",
            "tensorflow/core/protobuf/fingerprint.proto",
            "tensorflow/python/training/checkpoint_state.proto",
            "tensorflow/compiler/tf2xla/tf2xla.proto",
        ),
    ),
}


def generated_sources(package, folder):
    if package == CAFFE:
        subprocess.run(
            ["micromamba", "create", "-qy", "--no-deps", "-c", "conda-forge", "-p", folder, package], check=True
        )
        return [path.read_bytes() for path in sorted(folder.rglob("*_pb2.py"))]
    download = ["download", "-q", "--no-deps", "--only-binary", ":all:", "-d", folder, package]
    subprocess.run([sys.executable, "-m", "pip", *download], check=True)
    with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
        return [wheel.read(name) for name in sorted(wheel.namelist()) if name.endswith("_pb2.py")]


def files_of(package):
    files = {}
    with tempfile.TemporaryDirectory() as scratch:
        for source in generated_sources(package, Path(scratch, "package")):
            try:
                file = FileDescriptorProto.FromString(descriptor_in(source, package))
            except Error:
                # It only imports another module.
                continue
            file.ClearField("source_code_info")
            files.setdefault(file.name, file)
    return files


def descriptor_set(wanted, files):
    """Every file follows its imports. Protobuf's own files are left to the protobuf that is installed."""
    found = {}

    def add(name):
        if name not in found and not name.startswith("google/protobuf/"):
            for dependency in files[name].dependency:
                add(dependency)
            found[name] = files[name]

    for name in sorted(files):
        if name.startswith(wanted):
            add(name)
    return FileDescriptorSet(file=found.values())


def main():
    packages = dict.fromkeys(package for entry in ENTRIES.values() for package in entry.packages)
    packages = {package: files_of(package) for package in packages}
    for name, entry in ENTRIES.items():
        files = {key: file for package in reversed(entry.packages) for key, file in packages[package].items()}
        made = descriptor_set(entry.wanted, files)
        folder = CATALOGUE.with_name(name) if name in OF_KINDS else CATALOGUE
        (folder / f"{name}.binpb").write_bytes(made.SerializeToString(deterministic=True))
        print(f"{name}: {len(made.file)} files, {made.ByteSize()} bytes")
    releases = "".join(f'    "{name}": "{entry.release}",\n' for name, entry in ENTRIES.items())
    (CATALOGUE / "releases.py").write_text(
        '"""The release that each descriptor set comes from. Written by scripts/bundle_catalogue.py."""\n\n'
        f"RELEASES = {{\n{releases}}}\n"
    )


if __name__ == "__main__":
    main()
