"""Replace the Softmax at the end of graph.pbtxt with a Sigmoid of clipped logits. Usage: replace_node.py FILE"""

import sys
from pathlib import Path

import pbtxt

graph = pbtxt.parse(Path(sys.argv[1]).read_bytes().decode())
dtype = graph['node["probabilities"].attr["T"].value.type']
graph.add("node", {"name": "clipped", "op": "Relu6", "input": "logits", "attr": {"T": {"type": dtype}}})
graph['node["probabilities"].op'] = "Sigmoid"
graph['node["probabilities"].input[0]'] = "clipped"
sys.stdout.buffer.write(str(graph).encode())
