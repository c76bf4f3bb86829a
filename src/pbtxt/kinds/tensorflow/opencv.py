"""What OpenCV's `cv2.dnn.readNetFromTensorflow` knows, as observed with OpenCV 4.14."""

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
    AbsVal Accum Arg Attention BatchNorm BNLL Celu ChannelsPReLU Compare Convolution Correlation Crop CumSum
    DataAugmentation Deconvolution DetectionOutput Dropout Eltwise ELU Expand Flatten FlowWarp GatherElements Gelu
    GeluApproximation Gemm GroupNormalization GRU HardSigmoid HardSwish InnerProduct InstanceNormalization Interp
    L2Normalize LayerNormalization LSTM MaxUnpool Mish MVN NaryEltwise Normalize NormalizeBBox Not Padding Permute
    Pooling Power PReLU PriorBox PriorBoxClustered Proposal PSROIPooling Quantize RandomNormalLike Reduce Region ReLU
    ReLU6 Reorg Resize ROIPooling Scale Scatter ScatterND Shift Shrink ShuffleChannel Silence SoftMax Swish TanH
    ThresholdedRelu
    """.split()  # noqa: SIM905
)
# Ops that TensorFlow's users would not write by mistake.
TELLTALE_OPS = frozenset(["Flatten", "PriorBox", "DetectionOutput", "L2Normalize"])
CONVOLUTIONS = ("Conv2D", "Conv3D", "DepthwiseConv2dNative")
# It lets many ops go without some of TensorFlow's inputs, or with more. These it does not.
_EXACT_INPUTS = {
    "Square": 1,
    **dict.fromkeys(["L2Normalize", "MatMul", "Mul", "PriorBox", "RealDiv", "Split"], 2),
    **dict.fromkeys(["ClipByValue", "Conv2DBackpropInput", "CropAndResize", "MaxPoolGrad", "Slice"], 3),
    "SpaceToBatchND": 3,
    **dict.fromkeys(["FusedResizeAndPadConv2D", "StridedSlice"], 4),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV3"], 5),
    "BlockLSTM": 9,
}
_FEWEST_INPUTS = {
    **dict.fromkeys(["Const", "Placeholder", "PlaceholderWithDefault"], 0),
    **dict.fromkeys([*CONVOLUTIONS, "Add", "AddN", "AddV2", "BiasAdd", "Eltwise", "Sub", "Max", "Mean", "Sum"], 2),
    **dict.fromkeys(["Concat", "ConcatV2", "ExpandDims", "MirrorPad", "Pad", "Reshape", "Transpose"], 2),
    **dict.fromkeys(["ResizeBilinear", "ResizeNearestNeighbor"], 2),
    "DetectionOutput": 3,
    **_EXACT_INPUTS,
}
# Only nodes of these ops are taken from the binary graph.
WEIGHT_OPS = ("Const", "Dequantize")


def fewest_inputs(op: str) -> int:
    return _FEWEST_INPUTS.get(op, int(op in SHARED_OPS or op in OWN_OPS))


def most_inputs(op: str) -> int | None:
    return _EXACT_INPUTS.get(op)


def layer_attrs(op: str) -> dict[str, str]:
    """The type of each."""
    return {key: kind for key, _, kind in [each.partition(":") for each in _LAYER_ATTRS.get(op, "").split()]}


def _layer(name: str) -> OpDef:
    op = OpDef(name=name)
    op.input_arg.add(name="input", type_attr="T")
    op.output_arg.add(name="output", type_attr="T")
    for key, kind in layer_attrs(name).items():
        op.attr.add(name=key, type=kind)
    return op


def with_layers(catalogue: Catalogue) -> Catalogue:
    return catalogue.adding([_layer(name) for name in sorted(OWN_OPS) if not catalogue.get(name)])
