"""What OpenCV's `cv2.dnn.readNetFromTensorflow` knows, as observed with OpenCV 4.14."""

from __future__ import annotations

from pbtxt.kinds.tensorflow.catalogue import Catalogue
from pbtxt.kinds.tensorflow.protos import OpDef

# TensorFlow's ops that it reads.
SHARED_OPS = frozenset(
    """
    Abs Acos Acosh Add AddN AddV2 ArgMax ArgMin Asin Asinh Atan Atanh AvgPool AvgPool3D BatchMatMul BiasAdd BlockLSTM
    Ceil ClipByValue Concat ConcatV2 Const Conv2D Conv2DBackpropInput Conv3D Cos Cosh CropAndResize DepthToSpace
    DepthwiseConv2dNative Dequantize Einsum Elu Erf Exp ExpandDims Floor FusedBatchNorm FusedBatchNormV3
    FusedResizeAndPadConv2D Gather Identity LRN LeakyRelu Log MatMul Max MaxPool MaxPool3D MaxPoolGrad Mean MirrorPad
    Mul Pack Pad Placeholder PlaceholderWithDefault RealDiv Reciprocal Relu Relu6 Requantize Reshape ResizeBilinear
    ResizeNearestNeighbor Round Selu Sigmoid Sign Sin Sinh Slice Softmax Softplus Softsign SpaceToBatchND
    SpaceToDepth Split Sqrt Square Squeeze StridedSlice Sub Sum Tan Tanh Tile TopK Transpose
    BatchToSpaceND
    """.split()  # noqa: SIM905
)
# Its own layers, which take any attrs. Those listed are the ones that graphs commonly set.
_LAYER_ATTRS = {
    "PriorBox": "min_size:int max_size:int flip:bool clip:bool offset:float step:float aspect_ratio:tensor "
    "variance:tensor scales:tensor width:tensor height:tensor",
    "DetectionOutput": "num_classes:int share_location:bool background_label_id:int nms_threshold:float top_k:int "
    "code_type:string keep_top_k:int confidence_threshold:float clip:bool variance_encoded_in_target:bool "
    "group_by_classes:bool normalized_bbox:bool loc_pred_transposed:bool",
}
OWN_OPS = frozenset(
    """
    AbsVal Accum BatchNorm BNLL ChannelsPReLU Convolution Correlation Crop Deconvolution DetectionOutput Dropout ELU
    Eltwise Flatten FlowWarp Gelu GRU HardSigmoid HardSwish InnerProduct Interp L2Normalize LSTM MaxUnpool Mish MVN
    Normalize NormalizeBBox Padding Permute Pooling Power PReLU PriorBox PriorBoxClustered Proposal PSROIPooling Region
    ReLU ReLU6 Reorg Resize ROIPooling Scale Shift ShuffleChannel Silence Swish TanH
    """.split()  # noqa: SIM905
)
# Ops that TensorFlow's users would not write by mistake.
TELLTALE_OPS = frozenset(["Flatten", "PriorBox", "DetectionOutput", "L2Normalize"])
# It lets many ops go without some of TensorFlow's inputs, but these not without their second.
_BINARY_OPS = frozenset(
    """
    Add AddV2 BiasAdd Conv2D DepthwiseConv2dNative ExpandDims FusedBatchNorm FusedBatchNormV3 MatMul Mean Mul Pad
    RealDiv Reshape Sub Sum Transpose
    """.split()  # noqa: SIM905
)
# Only nodes of these ops are taken from the binary graph.
WEIGHT_OPS = ("Const", "Dequantize")


def fewest_inputs(op: str) -> int:
    if op in _BINARY_OPS:
        return 2
    return int(op in SHARED_OPS | OWN_OPS and op not in ("Const", "Placeholder", "PlaceholderWithDefault"))


def _layer(name: str) -> OpDef:
    op = OpDef(name=name)
    op.input_arg.add(name="input", type_attr="T")
    op.output_arg.add(name="output", type_attr="T")
    for attr in _LAYER_ATTRS.get(name, "").split():
        key, _, kind = attr.partition(":")
        op.attr.add(name=key, type=kind)
    return op


def with_layers(catalogue: Catalogue) -> Catalogue:
    return catalogue.adding([_layer(name) for name in sorted(OWN_OPS) if not catalogue.get(name)])
