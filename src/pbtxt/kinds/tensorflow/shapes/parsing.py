"""Parsing examples, decoding, saving, and ops on strings."""

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Operation,
    Undecidable,
    add,
    bad_argument,
    broadcast,
    family,
    join,
    merge,
    merge_all,
    merge_dim,
    multiply,
)
from pbtxt.kinds.tensorflow.tensors import Shape, element_width


def _same_counts(operation: Operation, names: str) -> None:
    given = {name: operation.attrs[name] for name in names.split() if name in operation.attrs}
    counts = {name: value if isinstance(value, int) else len(value) for name, value in given.items()}
    if len(set(counts.values())) > 1:
        listed = ", ".join([f"{count} in `{name}`" for name, count in counts.items()])
        raise bad_argument(f"the attrs disagree on the number of features: {listed}")


def _batch(operation: Operation) -> Shape:
    if operation.op.endswith("V2"):
        return operation.shape(0, most=1)
    return operation.ranked(0, 0 if "Single" in operation.op else 1)


def _sparse(operation: Operation, types: str, batch: Shape, own_rank: int) -> list[Shape]:
    """The indices, the values and the dense shapes."""
    count, rank = len(operation.attr(types)), None if batch is None else len(batch) + own_rank
    return [*[(None, rank)] * count, *[(None,)] * count, *[(rank,)] * count]


def _ragged(operation: Operation, types: str, batch: Shape) -> list[Shape]:
    """The values and the row splits."""
    count = len(operation.attrs.get(types, ()))
    return [*[(None,)] * count, *[(add(batch[0], 1) if batch else None,)] * count]


@family("ParseExample ParseExampleV2 ParseSingleExample")
def parse_examples(operation: Operation) -> list[Shape]:
    batch = _batch(operation)
    _same_counts(operation, "sparse_types Nsparse num_sparse sparse_keys")
    _same_counts(operation, "Tdense Ndense dense_shapes dense_keys")
    _same_counts(operation, "ragged_value_types ragged_split_types")
    declared = operation.all_declared("dense_shapes")
    if any(each is None or None in each[1:] for each in declared):
        raise bad_argument("in each of `dense_shapes`, only the first size may be unknown")
    dense = [join(batch, each) for each in declared]
    return _sparse(operation, "sparse_types", batch, 1) + dense + _ragged(operation, "ragged_value_types", batch)


@family("ParseSequenceExample ParseSequenceExampleV2 ParseSingleSequenceExample")
def parse_sequences(operation: Operation) -> list[Shape]:
    batch = _batch(operation)
    _same_counts(operation, "Ncontext_sparse context_sparse_types")
    _same_counts(operation, "Ncontext_dense Tcontext_dense context_dense_shapes")
    _same_counts(operation, "Nfeature_list_sparse feature_list_sparse_types")
    _same_counts(operation, "Nfeature_list_dense feature_list_dense_types")
    steps = [join(batch, (None,), each) for each in operation.all_declared("feature_list_dense_shapes")]
    if len(steps) != len(operation.attr("feature_list_dense_types")):
        raise Undecidable
    return [
        *_sparse(operation, "context_sparse_types", batch, 1),
        *[join(batch, each) for each in operation.all_declared("context_dense_shapes")],
        *_ragged(operation, "context_ragged_value_types", batch),
        *_sparse(operation, "feature_list_sparse_types", batch, 2),
        *steps,
        *[batch] * (0 if "Single" in operation.op else len(steps)),
        *_ragged(operation, "feature_list_ragged_value_types", batch),
    ]


@family("DecodeProtoV2")
def decode_message(operation: Operation) -> list[Shape]:
    return [join(operation.shape(0), (len(operation.attr("output_types")),))]


@family("DecodePaddedRaw")
def decode_padded(operation: Operation) -> list[Shape]:
    length, width = operation.size(1), element_width(operation.attr("out_type"))
    return [join(operation.shape(0), (None if length is None or width is None else length // width,))]


@family("Bitcast")
def bitcast(operation: Operation) -> list[Shape]:
    shape, old, new = operation.shape(0), element_width(operation.attr("T")), element_width(operation.attr("type"))
    if shape is None or old is None or new is None:
        return []
    if old >= new:
        return [shape if old == new else (*shape, old // new)]
    merge_dim((operation.shape(0, least=1) or shape)[-1], new // old, "the last size and the ratio of the widths")
    return [shape[:-1]]


@family("Betainc StringJoin")
def alike_or_scalar(operation: Operation) -> list[Shape]:
    shapes = [shape for shape in operation.shapes() if shape != ()]
    return [merge_all(shapes) if shapes else ()]


@family("Substr")
def substrings(operation: Operation) -> list[Shape]:
    merge(operation.shape(1), operation.shape(2))
    return [broadcast(operation.shape(0), operation.shape(1))]


@family("StringFormat")
def format_string(operation: Operation) -> list[Shape]:
    if marker := operation.attr("placeholder"):
        merge_dim(operation.attr("template").count(marker), len(operation.inputs), "the placeholders and the inputs")
    return []


@family("UnicodeDecode UnicodeDecodeWithOffsets")
def decode_unicode(operation: Operation) -> list[Shape]:
    return [(None if (shape := operation.shape(0)) is None else add(multiply(*shape), 1),)]


@family("Save SaveSlices")
def save_tensors(operation: Operation) -> list[Shape]:
    merge_dim(operation.ranked(1, 1)[0], len(operation.indexes("data")), "the numbers of names and tensors")
    return []
