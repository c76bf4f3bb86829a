"""Random samples, recurrent cells, and ops that batch their inputs."""

from functools import reduce

from pbtxt.kinds.tensorflow.shapes.algebra import (
    Operation,
    bad_argument,
    broadcast,
    common,
    divide,
    family,
    join,
    merge_all,
    merge_dim,
    multiply,
)
from pbtxt.kinds.tensorflow.tensors import Shape


@family("RandomGamma RandomPoisson RandomPoissonV2")
def samples_for_each(operation: Operation) -> list[Shape]:
    return [join(operation.as_shape(0), operation.shape(1))]


@family("StatelessParameterizedTruncatedNormal")
def broadcast_parameters(operation: Operation) -> list[Shape]:
    reduce(broadcast, operation.shapes(2))
    return []


@family("SobolSample")
def sobol(operation: Operation) -> list[Shape]:
    return [(operation.scalar(1), operation.scalar(0))]


@family("BlockLSTM BlockLSTMV2")
def block_lstm(operation: Operation) -> list[Shape]:
    cells = divide(operation.ranked(8, 1)[0], 4, "for four gates, the length of `b`")
    return [(*operation.ranked(1, 3)[:2], cells)] * operation.output_count


@family("CudnnRNN CudnnRNNV2 CudnnRNNV3")
def cudnn_rnn(operation: Operation) -> list[Shape]:
    state, directions = operation.ranked(1, 3), 1 + (operation.attr("direction") == b"bidirectional")
    cell = state if operation.attr("rnn_mode") == b"lstm" and operation.op != "CudnnRNNV3" else None
    return [(*operation.ranked(0, 3)[:2], multiply(state[2], directions)), state, cell]


@family("CTCBeamSearchDecoder")
def beam_search(operation: Operation) -> list[Shape]:
    batch = merge_dim(operation.ranked(0, 3)[1], operation.ranked(1, 1)[0], "the batch sizes")
    return [*[None] * (operation.output_count - 1), (batch, operation.attr("top_paths"))]


@family("Batch")
def batched(operation: Operation) -> list[Shape]:
    return [(None, *shape[1:]) if shape else None for shape in operation.shapes()]


@family("MapDefun")
def mapped(operation: Operation) -> list[Shape]:
    shapes = [operation.shape(index, least=1) for index in operation.indexes("arguments")]
    batch = merge_all([(None,), *[shape[:1] for shape in shapes if shape]])
    return [join(batch, each) for each in operation.all_declared("output_shapes")]


@family("ParallelConcat")
def rows_joined(operation: Operation) -> list[Shape]:
    shape = operation.declared("shape")
    if shape is None or None in shape:
        raise bad_argument("`shape` must give every size")
    merge_all([(1, *shape[1:]) if shape else None, *operation.shapes()])
    return [shape]


@family("SdcaOptimizer SdcaOptimizerV2")
def weight_changes(operation: Operation) -> list[Shape]:
    return [None, *map(operation.shape, [*operation.indexes("sparse_weights"), *operation.indexes("dense_weights")])]


@family("BoostedTreesExampleDebugOutputs BoostedTreesPredict BoostedTreesTrainingPredict")
def tree_predictions(operation: Operation) -> list[Shape]:
    features = common([operation.shape(index) for index in operation.indexes("bucketized_features")])
    batch = features[0] if features else None
    logits = [] if "Debug" in operation.op else [(batch, operation.attr("logits_dimension"))]
    return [*logits, (batch,), (batch,)]


@family("BoostedTreesMakeStatsSummary")
def tree_statistics(operation: Operation) -> list[Shape]:
    return [(*map(operation.attr, ("num_features", "max_splits", "num_buckets")), 2)]
