"""Convolution, pooling, normalisation and resizing, in both data layouts."""

from collections.abc import Sequence

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    Undecidable,
    add,
    bad_argument,
    divide,
    family,
    merge,
    merge_all,
    merge_dim,
    mismatch,
    multiply,
    replaced,
    unknown,
)
from pbtxt.kinds.tensorflow.tensors import Dims, Shape

# The GraphDef version of TensorFlow 2.4. In 1.15, a batch norm's gradient had a reserve outside training.
_FIRST_WITH_EMPTY_RESERVE = 561


def _channels_first(operation: Operation) -> bool:
    layout = operation.attrs.get("data_format", b"NHWC")
    if layout not in (b"NHWC", b"NDHWC", b"NCHW", b"NCDHW"):
        if layout == b"NCHW_VECT_C":
            operation.ranked(0, 5)
        raise Undecidable
    return bool(layout[1:2] == b"C")


def _parts[T](operation: Operation, dims: Sequence[T]) -> tuple[T, Sequence[T], T]:
    """The batch, spatial and channel entries."""
    return (dims[0], dims[2:], dims[1]) if _channels_first(operation) else (dims[0], dims[1:-1], dims[-1])


def _image(operation: Operation, batch: Dim, spatial: Sequence[Dim], channels: Dim) -> Dims:
    return (batch, channels, *spatial) if _channels_first(operation) else (batch, *spatial, channels)


def _rank(operation: Operation) -> int:
    return 5 if "3D" in operation.op else 4


def _per_axis(operation: Operation, name: str, values: Sequence[int] | None = None) -> Sequence[int]:
    values = operation.attrs.get(name, [1] * _rank(operation)) if values is None else values
    if len(values) != _rank(operation):
        raise bad_argument(f"`{name}` must have {_rank(operation)} values, but has {len(values)}")
    if name == "strides" and 0 in values:
        raise bad_argument("`strides` cannot hold 0")
    return values


def _slide(operation: Operation, sizes: Sequence[Dim], windows: Sequence[Dim], strides: Sequence[int]) -> list[Dim]:
    """The spatial sizes that come of sliding a window."""
    padding, dilations = operation.attr("padding"), _parts(operation, _per_axis(operation, "dilations"))[1]
    pads: Sequence[int] = [0] * len(sizes)
    explicit = operation.attrs.get("explicit_paddings", [])
    if padding == b"EXPLICIT":
        if len(explicit) != 2 * _rank(operation) or min(explicit) < 0:
            raise bad_argument(f"`explicit_paddings` must have {2 * _rank(operation)} values, none negative")
        pads = _parts(operation, [before + after for before, after in zip(explicit[::2], explicit[1::2], strict=True)])[
            1
        ]
    elif explicit:
        raise bad_argument("`explicit_paddings` must be empty unless `padding` is EXPLICIT")
    result: list[Dim] = []
    for size, window, stride, dilation, pad in zip(sizes, windows, strides, dilations, pads, strict=True):
        if stride < 1 or dilation < 1:
            raise bad_argument(f"strides and dilations must be positive, but one is {min(stride, dilation)}")
        if size is None or (window is None and padding != b"SAME"):
            result.append(None)
        elif window is None or padding == b"SAME":
            result.append(-(-size // stride))
        else:
            reach = (window - 1) * dilation + 1
            if size + pad < reach:
                raise mismatch(f"a window of {reach} does not fit in a size of {size + pad}")
            result.append((size + pad - reach) // stride + 1)
    return result


@family("Conv2D Conv3D DepthwiseConv2dNative")
def convolution(operation: Operation) -> list[Shape]:
    _channels_first(operation)
    batch, sizes, depth = _parts(operation, operation.ranked(0, _rank(operation)))
    *windows, filter_depth, channels = operation.ranked(1, _rank(operation))
    if operation.op == "DepthwiseConv2dNative":
        channels = multiply(merge_dim(depth, filter_depth, "the depths of the input and the filter"), channels)
    elif depth is not None and filter_depth is not None:
        if not filter_depth or depth % filter_depth or (not depth and operation.op == "Conv3D"):
            raise mismatch(f"the input's depth {depth} is not a multiple of the filter's depth {filter_depth}")
        if depth > filter_depth:
            divide(channels, depth // filter_depth, "for a grouped convolution, the output depth")
    return [
        _image(
            operation,
            batch,
            _slide(operation, sizes, windows, _parts(operation, _per_axis(operation, "strides"))[1]),
            channels,
        )
    ]


@family("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolV2 MaxPoolWithArgmax")
def pooling(operation: Operation) -> list[Shape]:
    _channels_first(operation)
    batch, sizes, depth = _parts(operation, operation.ranked(0, _rank(operation)))
    ksize, strides = operation.attrs.get("ksize"), operation.attrs.get("strides")
    if operation.op.endswith("V2"):
        operation.require_ranks(ksize=1, strides=1)
        merge_all([*operation.shapes(-2), (4,)])
        ksize, strides = operation.ints(-2), operation.ints(-1)
        if ksize is None or strides is None:
            raise Undecidable
    _, windows, depth_window = _parts(operation, _per_axis(operation, "ksize", ksize))
    _, steps, depth_step = _parts(operation, _per_axis(operation, "strides", strides))
    if (
        operation.op in ("MaxPool", "MaxPoolWithArgmax")
        and depth is not None
        and depth < depth_window
        and operation.attr("padding") != b"SAME"
    ):
        raise mismatch(f"a window of {depth_window} does not fit in a depth of {depth}")
    if (depth_window, depth_step) != (1, 1) and operation.op not in ("AvgPool", "AvgPool3D"):
        # Pooling over the depth needs a window as long as its step, and divides the depth by that.
        is_even = depth and depth_window == depth_step > 0 and depth % depth_step == 0 and "3D" not in operation.op
        depth = divide(depth, depth_step) if is_even else None
    return [_image(operation, batch, _slide(operation, sizes, windows, steps), depth)] * 2


@family("""
    AvgPoolGrad AvgPool3DGrad Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput
    Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter
""")
def gradient_with_sizes(operation: Operation) -> list[Shape]:
    """The shape of the result is an input."""
    shape = operation.as_shape(1 if "Filter" in operation.op else 0)
    if operation.op == "AvgPool3DGrad":
        operation.ranked(1, 5)
    if operation.op == "Conv2DBackpropInput":
        batch, _, _ = _parts(operation, operation.ranked(2, 4))
        depth = operation.ranked(1, 4)[2]
        if shape and len(shape) == 4:
            shape = replaced(shape, 0, merge_dim(shape[0], batch, "the batch sizes"))
        if shape is None or len(shape) == 2:
            return [_image(operation, batch, shape or unknown(2), depth if shape else None)]
    if shape is not None and len(shape) != _rank(operation):
        raise bad_argument(f"the sizes must be {_rank(operation)} values, but are {len(shape)}")
    return [shape or unknown(_rank(operation))]


@family("BiasAdd BiasAddV1")
def bias(operation: Operation) -> list[Shape]:
    first = _channels_first(operation)
    shape, (length,) = operation.shape(0, least=3 if first else 2), operation.ranked(1, 1)
    if shape is None:
        return []
    axis = 1 if first else len(shape) - 1
    return [replaced(shape, axis, merge_dim(shape[axis], length, "the channels and the bias's length"))]


@family("BiasAddGrad")
def bias_gradient(operation: Operation) -> list[Shape]:
    first = _channels_first(operation)
    shape = operation.shape(0, least=3 if first else 2)
    return [(shape[1 if first else -1] if shape else None,)]


@family("""
    FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3
""")
def batch_norm(operation: Operation) -> list[Shape]:
    rank = len(operation.attrs.get("data_format", b"NHWC"))
    batch, sizes, channels = _parts(operation, operation.ranked(0, rank))
    if "Grad" in operation.op:
        channels = merge_dim(channels, _parts(operation, operation.ranked(1, rank))[2], "the channels")
        vectors = range(2, 5)
    else:
        # In training the running mean and variance may be empty.
        from_scratch = operation.attr("is_training") and operation.attrs.get("exponential_avg_factor", 1) == 1
        vectors = range(1, 3 if from_scratch else 5)
    for index in vectors:
        channels = merge_dim(
            channels, operation.ranked(index, 1)[0], f"the channels and the length of `{operation.label(index)}`"
        )
    reserve: Shape = (channels,)
    if "Grad" in operation.op:
        is_empty = operation.attr("is_training") or operation.producer_version >= _FIRST_WITH_EMPTY_RESERVE
        reserve = (0,) if is_empty else (None,)
    return [_image(operation, batch, sizes, channels), (channels,), (channels,), reserve, reserve]


def target_size(operation: Operation, index: int) -> Dims:
    merge_dim(
        operation.ranked(index, 1)[0], 2, f"the length of `{operation.label(index)}` and the number of image axes"
    )
    size = operation.ints(index)
    return unknown(2) if size is None else tuple([None if each < 0 else each for each in size])


@family("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad")
def resize(operation: Operation) -> list[Shape]:
    batch, _, _, channels = operation.ranked(0, 4)
    return [(batch, *target_size(operation, 1), channels)]


@family("CropAndResize")
def crop_and_resize(operation: Operation) -> list[Shape]:
    channels = operation.ranked(0, 4)[3]
    count, corners = operation.ranked(1, 2)
    merge_dim(corners, 4, "a box's length and its number of coordinates")
    return [(merge_dim(count, operation.ranked(2, 1)[0], "the numbers of boxes"), *target_size(operation, 3), channels)]


@family("DepthToSpace SpaceToDepth")
def depth_and_space(operation: Operation) -> list[Shape]:
    _channels_first(operation)
    batch, sizes, depth = _parts(operation, operation.ranked(0, 4))
    block = operation.attr("block_size")
    if operation.op == "DepthToSpace":
        return [
            _image(operation, batch, [multiply(size, block) for size in sizes], divide(depth, block * block, "depth"))
        ]
    return [_image(operation, batch, [divide(size, block) for size in sizes], multiply(depth, block, block))]


@family("BatchToSpaceND SpaceToBatchND")
def batch_and_space(operation: Operation) -> list[Shape]:
    (count,), blocks, margins = operation.ranked(1, 1), operation.ints(1), operation.ints(2)
    merge(operation.ranked(2, 2), (count, 2))
    shape = operation.shape(0, least=(count or 0) + 1)
    if blocks is None or shape is None:
        raise Undecidable
    if margins is None:
        shape, margins = (shape[0], *unknown(len(blocks)), *shape[len(blocks) + 1 :]), [0, 0] * len(blocks)
    if min([1, *blocks]) < 1 or min([0, *margins]) < 0:
        raise bad_argument("block sizes must be positive, and margins not negative")
    axes = list(zip(shape[1:], blocks, margins[::2], margins[1::2], strict=False))
    rest, volume = shape[len(blocks) + 1 :], multiply(*blocks) or 1
    if operation.op == "SpaceToBatchND":
        return [(multiply(shape[0], volume), *[divide(add(size, a, b), block) for size, block, a, b in axes], *rest)]
    return [(divide(shape[0], volume), *[add(multiply(size, block), -a, -b) for size, block, a, b in axes], *rest)]


@family("DecodeBmp DecodeJpeg DecodePng")
def decode_image(operation: Operation) -> list[Shape]:
    operation.ranked(0, 0)
    if operation.attr("channels") < 0:
        raise bad_argument("`channels` cannot be negative")
    return [(None, None, operation.attr("channels") or None)]
