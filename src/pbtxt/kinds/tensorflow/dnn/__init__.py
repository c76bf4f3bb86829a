"""A graph as the importer of OpenCV's `dnn` module reads it. Only the dialect `opencv` imports this."""
