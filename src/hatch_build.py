"""Puts protoc into our wheel, from the grpcio-tools that the build installs in an environment of its own.

Each release of grpcio-tools pins protobuf narrowly, so depending on it would make pip replace the user's
protobuf, and would bring gRPC along. The compiler itself does not use Python's protobuf.
"""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProtocHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        spec = find_spec("grpc_tools")
        assert spec and spec.origin
        # One level down, where it cannot clash with a grpcio-tools that the user has installed.
        build_data["force_include"][str(Path(spec.origin).parent)] = "pbtxt_protoc/grpc_tools"
        build_data.update(pure_python=False, infer_tag=True)
