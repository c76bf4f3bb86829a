"""Convolution, pooling, normalisation and resizing, in both data layouts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeVar

from pbtxt.kinds.tensorflow.shapes.site import (
    Dim,
    Site,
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

_T = TypeVar("_T")


def _channels_first(site: Site) -> bool:
    layout = site.attrs.get("data_format", b"NHWC")
    if layout not in (b"NHWC", b"NDHWC", b"NCHW", b"NCDHW"):
        if layout == b"NCHW_VECT_C":
            site.ranked(0, 5)
        raise Undecidable
    return bool(layout[1:2] == b"C")


def _parts(site: Site, dims: Sequence[_T]) -> tuple[_T, Sequence[_T], _T]:
    """The batch, spatial and channel entries."""
    return (dims[0], dims[2:], dims[1]) if _channels_first(site) else (dims[0], dims[1:-1], dims[-1])


def _image(site: Site, batch: Dim, spatial: Sequence[Dim], channels: Dim) -> Dims:
    return (batch, channels, *spatial) if _channels_first(site) else (batch, *spatial, channels)


def _rank(site: Site) -> int:
    return 5 if "3D" in site.op else 4


def _per_axis(site: Site, name: str, values: Sequence[int] | None = None) -> Sequence[int]:
    values = site.attrs.get(name, [1] * _rank(site)) if values is None else values
    if len(values) != _rank(site):
        raise bad_argument(f"`{name}` must have {_rank(site)} values, but has {len(values)}")
    if name == "strides" and 0 in values:
        raise bad_argument("`strides` cannot hold 0")
    return values


def _slide(site: Site, sizes: Sequence[Dim], windows: Sequence[Dim], strides: Sequence[int]) -> list[Dim]:
    """The spatial sizes that come of sliding a window."""
    padding, dilations = site.attr("padding"), _parts(site, _per_axis(site, "dilations"))[1]
    pads: Sequence[int] = [0] * len(sizes)
    explicit = site.attrs.get("explicit_paddings", [])
    if padding == b"EXPLICIT":
        if len(explicit) != 2 * _rank(site) or min(explicit) < 0:
            raise bad_argument(f"`explicit_paddings` must have {2 * _rank(site)} values, none negative")
        pads = _parts(site, [before + after for before, after in zip(explicit[::2], explicit[1::2], strict=True)])[1]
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
def convolution(site: Site) -> list[Shape]:
    _channels_first(site)
    batch, sizes, depth = _parts(site, site.ranked(0, _rank(site)))
    *windows, filter_depth, channels = site.ranked(1, _rank(site))
    if site.op == "DepthwiseConv2dNative":
        channels = multiply(merge_dim(depth, filter_depth, "the depths of the input and the filter"), channels)
    elif depth is not None and filter_depth is not None:
        if not filter_depth or depth % filter_depth or (not depth and site.op == "Conv3D"):
            raise mismatch(f"the input's depth {depth} is not a multiple of the filter's depth {filter_depth}")
        if depth > filter_depth:
            divide(channels, depth // filter_depth, "for a grouped convolution, the output depth")
    return [_image(site, batch, _slide(site, sizes, windows, _parts(site, _per_axis(site, "strides"))[1]), channels)]


@family("AvgPool AvgPool3D MaxPool MaxPool3D MaxPoolV2 MaxPoolWithArgmax")
def pooling(site: Site) -> list[Shape]:
    _channels_first(site)
    batch, sizes, depth = _parts(site, site.ranked(0, _rank(site)))
    ksize, strides = site.attrs.get("ksize"), site.attrs.get("strides")
    if site.op == "MaxPoolV2":
        site.require_ranks(ksize=1, strides=1)
        merge_all([*site.shapes(1), (4,)])
        ksize, strides = site.ints(1), site.ints(2)
        if ksize is None or strides is None:
            raise Undecidable
    _, windows, depth_window = _parts(site, _per_axis(site, "ksize", ksize))
    _, steps, depth_step = _parts(site, _per_axis(site, "strides", strides))
    if (
        site.op in ("MaxPool", "MaxPoolWithArgmax")
        and depth is not None
        and depth < depth_window
        and site.attr("padding") != b"SAME"
    ):
        raise mismatch(f"a window of {depth_window} does not fit in a depth of {depth}")
    if (depth_window, depth_step) != (1, 1):
        depth = None
    return [_image(site, batch, _slide(site, sizes, windows, steps), depth)] * 2


@family("""
    AvgPoolGrad AvgPool3DGrad Conv2DBackpropInput Conv3DBackpropInputV2 DepthwiseConv2dNativeBackpropInput
    Conv2DBackpropFilter Conv3DBackpropFilterV2 DepthwiseConv2dNativeBackpropFilter
""")
def gradient_with_sizes(site: Site) -> list[Shape]:
    """The shape of the result is an input."""
    shape = site.as_shape(1 if "Filter" in site.op else 0)
    if site.op == "AvgPool3DGrad":
        site.ranked(1, 5)
    if site.op == "Conv2DBackpropInput":
        batch, _, _ = _parts(site, site.ranked(2, 4))
        site.ranked(1, 4)
        if shape and len(shape) == 4:
            shape = replaced(shape, 0, merge_dim(shape[0], batch, "the batch sizes"))
        if shape is None or len(shape) == 2:
            return [_image(site, batch, shape or unknown(2), None)]
    if shape is not None and len(shape) != _rank(site):
        raise bad_argument(f"the sizes must be {_rank(site)} values, but are {len(shape)}")
    return [shape or unknown(_rank(site))]


@family("MaxPoolGrad MaxPoolGradV2 MaxPool3DGrad MaxPoolGradWithArgmax LRN")
def same_image(site: Site) -> list[Shape]:
    return [site.ranked(0, _rank(site))]


@family("LRNGrad")
def normalisation_gradient(site: Site) -> list[Shape]:
    return [merge(merge(site.ranked(0, 4), site.shape(1)), site.shape(2))]


@family("BatchNormWithGlobalNormalization")
def global_normalisation(site: Site) -> list[Shape]:
    shape = site.ranked(0, 4)
    return [shape[:3] + (merge_all([shape[3:], *[site.ranked(index, 1) for index in range(1, 5)]]) or ())]


@family("BiasAdd BiasAddV1")
def bias(site: Site) -> list[Shape]:
    first = _channels_first(site)
    shape, (length,) = site.shape(0, least=3 if first else 2), site.ranked(1, 1)
    if shape is None:
        return []
    axis = 1 if first else len(shape) - 1
    return [replaced(shape, axis, merge_dim(shape[axis], length, "the channels and the bias's length"))]


@family("BiasAddGrad")
def bias_gradient(site: Site) -> list[Shape]:
    first = _channels_first(site)
    shape = site.shape(0, least=3 if first else 2)
    return [(shape[1 if first else -1] if shape else None,)]


@family("""
    FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 FusedBatchNormGrad FusedBatchNormGradV2 FusedBatchNormGradV3
""")
def batch_norm(site: Site) -> list[Shape]:
    rank = len(site.attrs.get("data_format", b"NHWC"))
    batch, sizes, channels = _parts(site, site.ranked(0, rank))
    if "Grad" in site.op:
        channels = merge_dim(channels, _parts(site, site.ranked(1, rank))[2], "the channels")
        vectors = range(2, 5)
    else:
        # In training the running mean and variance may be empty.
        from_scratch = site.attr("is_training") and site.attrs.get("exponential_avg_factor", 1) == 1
        vectors = range(1, 3 if from_scratch else 5)
    for index in vectors:
        channels = merge_dim(
            channels, site.ranked(index, 1)[0], f"the channels and the length of `{site.label(index)}`"
        )
    reserve = (0,) if "Grad" in site.op else (channels,)
    return [_image(site, batch, sizes, channels), (channels,), (channels,), reserve, reserve]


def _target_size(site: Site, index: int) -> Dims:
    merge_dim(site.ranked(index, 1)[0], 2, f"the length of `{site.label(index)}` and the number of image axes")
    size = site.ints(index)
    return unknown(2) if size is None or min(size) < 0 else tuple(size)


@family("ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor ResizeNearestNeighborGrad")
def resize(site: Site) -> list[Shape]:
    batch, _, _, channels = site.ranked(0, 4)
    return [(batch, *_target_size(site, 1), channels)]


@family("ResizeBicubicGrad ResizeBilinearGrad")
def resize_gradient(site: Site) -> list[Shape]:
    return [site.shape(1)]


@family("CropAndResize")
def crop_and_resize(site: Site) -> list[Shape]:
    channels = site.ranked(0, 4)[3]
    count, corners = site.ranked(1, 2)
    merge_dim(corners, 4, "a box's length and its number of coordinates")
    return [(merge_dim(count, site.ranked(2, 1)[0], "the numbers of boxes"), *_target_size(site, 3), channels)]


@family("DepthToSpace SpaceToDepth")
def depth_and_space(site: Site) -> list[Shape]:
    _channels_first(site)
    batch, sizes, depth = _parts(site, site.ranked(0, 4))
    block = site.attr("block_size")
    if site.op == "DepthToSpace":
        return [_image(site, batch, [multiply(size, block) for size in sizes], divide(depth, block * block, "depth"))]
    return [_image(site, batch, [divide(size, block) for size in sizes], multiply(depth, block, block))]


@family("BatchToSpaceND SpaceToBatchND")
def batch_and_space(site: Site) -> list[Shape]:
    (count,), blocks, margins = site.ranked(1, 1), site.ints(1), site.ints(2)
    merge(site.ranked(2, 2), (count, 2))
    shape = site.shape(0, least=(count or 0) + 1)
    if blocks is None or margins is None or shape is None:
        raise Undecidable
    if min([1, *blocks]) < 1 or min([0, *margins]) < 0:
        raise bad_argument("block sizes must be positive, and margins not negative")
    axes = list(zip(shape[1:], blocks, margins[::2], margins[1::2], strict=False))
    rest, volume = shape[len(blocks) + 1 :], multiply(*blocks) or 1
    if site.op == "SpaceToBatchND":
        return [(multiply(shape[0], volume), *[divide(add(size, a, b), block) for size, block, a, b in axes], *rest)]
    return [(divide(shape[0], volume), *[add(multiply(size, block), -a, -b) for size, block, a, b in axes], *rest)]


@family("DecodeBmp DecodeJpeg DecodePng")
def decode_image(site: Site) -> list[Shape]:
    site.ranked(0, 0)
    if site.attr("channels") < 0:
        raise bad_argument("`channels` cannot be negative")
    return [(None, None, site.attr("channels") or None)]
