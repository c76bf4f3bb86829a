"""Less common ops on images and sound."""

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Dim,
    Operation,
    bad_argument,
    family,
    known,
    merge,
    merge_dim,
    multiply,
    unknown,
)
from pbtxt.kinds.tensorflow.shapes.images import batch_and_space, pooling, target_size
from pbtxt.kinds.tensorflow.tensors import Shape


def _spatial(operation: Operation, name: str, rank: int) -> list[int]:
    values: list[int] = operation.attr(name)
    if len(values) != rank:
        raise bad_argument(f"`{name}` must have {rank} values, but has {len(values)}")
    return values[1:-1]


@family("ExtractImagePatches ExtractVolumePatches Dilation2D")
def patches(operation: Operation) -> list[Shape]:
    rank = 5 if "Volume" in operation.op else 4
    batch, *sizes, depth = operation.ranked(0, rank)
    strides = _spatial(operation, "strides", rank)
    rates = _spatial(operation, "rates", rank) if "rates" in operation.attrs else [1] * len(sizes)
    if operation.op == "Dilation2D":
        *windows, own_depth = operation.ranked(1, 3)
        is_checked = None not in (*sizes, *windows)
        depth = merge_dim(depth if is_checked else None, own_depth, "the depths of the input and the filter")
    else:
        windows = [*_spatial(operation, "ksizes", rank)]
        depth = multiply(depth, *windows)
    # TensorFlow tells nothing of a volume with an unknown side.
    if rank == 5 and None in (*sizes, depth):
        return []
    is_same = operation.attr("padding") == b"SAME"
    axes = zip(sizes, windows, strides, rates, strict=True)
    return [(batch, *[_patch_count(*axis, is_same) for axis in axes], depth)]


def _patch_count(size: Dim, window: Dim, stride: int, rate: int, is_same: bool) -> Dim:
    """Unlike a convolution, these ops let a window overhang by less than a stride, and then give no patches."""
    if size is None or window is None or stride < 1:
        return None
    count = -(-size // stride) if is_same else (size - (window - 1) * rate - 1 + stride) // stride
    return count if count >= 0 else None


@family("MaxPool3DGradGrad MaxPoolGradGrad MaxPoolGradGradV2 MaxPoolGradGradWithArgmax")
def pooling_second_gradient(operation: Operation) -> list[Shape]:
    """It has the shape of the pooling's output."""
    if 0 in (operation.attrs.get("strides") or operation.ints(-1) or ()):
        return []
    shape = pooling(operation)[0]
    like_input, like_output = (1, 2) if "Argmax" in operation.op else (2, 1)
    merge(operation.shape(0), operation.shape(like_input))
    merge(shape, operation.shape(like_output))
    return [shape]


@family("FractionalAvgPool FractionalMaxPool")
def fractional_pooling(operation: Operation) -> list[Shape]:
    ratios = operation.attr("pooling_ratio")
    if len(ratios) != 4 or not all(ratio >= 1 for ratio in ratios):
        raise bad_argument("`pooling_ratio` must be 4 values of at least 1")
    # TensorFlow divides in single precision, which only a ratio of 1 or 2 is sure to survive.
    pairs = zip(operation.ranked(0, 4), ratios, strict=True)
    return [tuple([size // int(ratio) if size is not None and ratio in (1, 2) else None for size, ratio in pairs])]


@family("CropAndResizeGradImage FractionalAvgPoolGrad")
def image_of_given_shape(operation: Operation) -> list[Shape]:
    if operation.op == "CropAndResizeGradImage":
        return [merge(operation.as_shape(3), unknown(4))]
    return [unknown(4) if operation.ints(0) is None else operation.as_shape(0)]


@family("ExtractGlimpse ExtractGlimpseV2")
def glimpses(operation: Operation) -> list[Shape]:
    batch, _, _, depth = operation.ranked(0, 4)
    batch = merge_dim(batch, operation.ranked(2, 2)[0], "the batch sizes")
    return [(batch, *target_size(operation, 1), depth)]


@family("ImageProjectiveTransformV2 ImageProjectiveTransformV3")
def transformed_images(operation: Operation) -> list[Shape]:
    batch, _, _, depth = operation.ranked(0, 4)
    return [(batch, *target_size(operation, 2), depth)]


@family("BatchToSpace SpaceToBatch")
def square_blocks(operation: Operation) -> list[Shape]:
    block = known((2,), [operation.attr("block_size")] * 2)
    return batch_and_space(operation.as_op(f"{operation.op}ND", [operation.inputs[0], block, operation.inputs[1]]))


@family("DecodeAndCropJpeg DecodeImage DecodeJxl DecodeWebP")
def decode_more_images(operation: Operation) -> list[Shape]:
    if operation.attrs.get("expand_animations"):
        return []
    crop = operation.ints(1) if operation.op == "DecodeAndCropJpeg" else None
    frames = (None,) if operation.op == "DecodeWebP" else ()
    return [(*frames, *(crop[2:] if crop else unknown(2)), max(operation.attr("channels"), 0) or None)]


@family("RandomCrop")
def random_crop(operation: Operation) -> list[Shape]:
    shape = operation.ranked(0, 3)
    return [(None, None, shape[2])]


@family("NonMaxSuppressionV4 NonMaxSuppressionV5")
def padded_suppression(operation: Operation) -> list[Shape]:
    return [(operation.size(2),)] * (operation.output_count - 1) if operation.attr("pad_to_max_output_size") else []


@family("CombinedNonMaxSuppression")
def combined_suppression(operation: Operation) -> list[Shape]:
    (batch, *_), classes = operation.ranked(0, 4), operation.ranked(1, 3)[2]
    count, per_class = operation.size(3), operation.size(2)
    if count == 0:
        raise bad_argument("`max_total_size` must be positive")
    if operation.attr("pad_per_class"):
        most = multiply(per_class, classes)
        count = None if most is None or count is None else min(count, most)
    batch = merge_dim(batch, operation.ranked(1, 3)[0], "the batch sizes")
    return [(batch, count, 4), (batch, count), (batch, count), (batch,)]


@family("AudioSpectrogram")
def spectrogram(operation: Operation) -> list[Shape]:
    (samples, channels), window, stride = (
        operation.ranked(0, 2),
        operation.attr("window_size"),
        operation.attr("stride"),
    )
    if window < 2 or stride < 1:
        raise bad_argument("`window_size` must be at least 2, and `stride` at least 1")
    frames = None if samples is None else max((samples - window) // stride + 1, 0)
    return [(channels, frames, 1 + (1 << (window - 1).bit_length()) // 2)]
