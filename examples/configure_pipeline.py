"""Set the number of classes and the checkpoint in a pipeline config. Usage: configure_pipeline.py FILE N CHECKPOINT"""

import sys
from pathlib import Path

import pbtxt

path, classes, checkpoint = sys.argv[1:]
config = pbtxt.parse(Path(path).read_bytes().decode(), path=path)
config["model.num_classes"] = int(classes)
config["train_config.fine_tune_checkpoint"] = checkpoint
sys.stdout.buffer.write(str(config).encode())
