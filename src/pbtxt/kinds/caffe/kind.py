"""Caffe's nets and solvers, as a kind of file."""

from __future__ import annotations

from pbtxt.kinds.catalogue import bundled, words
from pbtxt.kinds.kind import Kind
from pbtxt.schema.bundle import Root


class Caffe(Kind):
    bundle = bundled(
        "caffe/caffe",
        "Caffe",
        "caffe",
        Root(
            "NetParameter",
            marks=words("layer.bottom layer.top layers.bottom layers.top input_dim input_shape.dim"),
            weak_marks=words("layer.type"),
            file_names=words("*deploy*.prototxt train_val.prototxt *.caffemodel"),
        ),
        Root(
            "SolverParameter",
            marks=words("base_lr lr_policy snapshot_prefix solver_mode test_iter"),
            weak_marks=words("train_net max_iter"),
            file_names=words("*solver*.prototxt"),
        ),
    )
