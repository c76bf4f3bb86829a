"""Asking the real Triton server and MediaPipe's validator. Each gives the reason of a refusal, or "" for none."""

import json
import re
import subprocess
import tempfile
import threading
from pathlib import Path

BACKENDS = ("python", "onnxruntime", "tensorflow", "pytorch", "tensorrt", "openvino", "identity")
# With a backend that does nothing, all that refuses a model is the server itself.
IDLE_BACKEND = "void* TRITONBACKEND_ModelInstanceExecute(void) { return 0; }"
PATIENCE_SECONDS = 5
VALIDATE = """
import json, os, sys
from mediapipe.python import ValidatedGraphConfig
for path in json.load(sys.stdin):
    # Some faults end the process.
    if os.fork() == 0:
        try:
            ValidatedGraphConfig().initialize(binary_graph_path=path)
            reason = ""
        except Exception as error:
            reason = str(error) or "refused"
        open(path + ".verdict", "w").write(reason)
        os._exit(0)
    os.wait()
"""


def write_models(repository, models):
    """`models` has each config's text by the name of its folder."""
    for name, text in models.items():
        (repository / name / "1").mkdir(parents=True, exist_ok=True)
        (repository / name / "config.pbtxt").write_text(text)


class ServerFailed(Exception):
    """It crashed or hung."""


def log_of_start(command):
    """Up to the table of options, which comes once every model has been tried. Its shutdown can hang."""
    lines = []
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as server:
        deadline = threading.Timer(PATIENCE_SECONDS, server.kill)
        deadline.start()
        for line in server.stderr:
            lines.append(line)
            if "server_id" in line:
                break
        deadline.cancel()
        server.kill()
    return "".join(lines)


def ask_triton(server, models):
    with tempfile.TemporaryDirectory() as scratch:
        top = Path(scratch)
        # One that cannot load ends the server before it listens.
        write_models(top / "models", models | {"the_end": 'name: "another"'})
        subprocess.run(["cc", "-shared", "-xc", "-", "-o", top / "idle.so"], input=IDLE_BACKEND.encode(), check=True)
        named = [name for text in models.values() for name in re.findall(r'(?m)^backend: "(\w+)"', text)]
        for name in {*BACKENDS, *named}:
            (top / name).mkdir(exist_ok=True)
            (top / name / f"libtriton_{name}.so").symlink_to(top / "idle.so")
        flags = [f"--model-repository={top / 'models'}", f"--backend-directory={top}", "--exit-timeout-secs=0"]
        flags += ["--allow-grpc=false", "--allow-metrics=false", "--http-address=127.0.0.1"]
        log = log_of_start([server, *flags])
    if "server_id" not in log:
        raise ServerFailed
    errors = [line.partition("] ")[2] for line in log.splitlines() if line.startswith("E")]
    return {
        name: ""
        if f"successfully loaded '{name}'" in log
        else next((line for line in errors if re.search(rf"\b{re.escape(name)}\b", line)), "refused")
        for name in models
    }


def ask_mediapipe(python, graphs):
    with tempfile.TemporaryDirectory() as scratch:
        paths = [f"{scratch}/{index}" for index in range(len(graphs))]
        for path, graph in zip(paths, graphs, strict=True):
            Path(path).write_bytes(graph.SerializeToString())
        subprocess.run([python, "-c", VALIDATE], input=json.dumps(paths).encode(), capture_output=True, check=True)
        verdicts = [Path(f"{path}.verdict") for path in paths]
        return [each.read_text() if each.exists() else "the validator crashed" for each in verdicts]
