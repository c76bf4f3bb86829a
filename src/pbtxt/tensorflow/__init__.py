"""TensorFlow's models as graphs to read and change, without TensorFlow."""

from pbtxt.tensorflow.graph import Graph, load, loads
from pbtxt.tensorflow.parts import Edge, Node, Tensor

__all__ = ["Edge", "Graph", "Node", "Tensor", "load", "loads"]
