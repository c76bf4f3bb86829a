"""Export SavedModels of many sorts, for compare_models.py. It needs tensorflow-cpu."""

import argparse
from pathlib import Path

import keras
import tensorflow as tf
from keras import layers

MODELS = {}


def model(*specs, **options):
    """Registers a function that builds what a model holds, and returns that and the model's function."""

    def register(build):
        MODELS[build.__name__] = build, specs, options
        return build

    return register


def floats(*shape):
    return tf.TensorSpec(shape, tf.float32)


def ints(*shape):
    return tf.TensorSpec(shape, tf.int32)


def strings(*shape):
    return tf.TensorSpec(shape, tf.string)


def network(shape, *steps, dtype="float32"):
    net = keras.Sequential([keras.Input(shape, dtype=dtype), *steps])
    return net, lambda x: net(x)


@model(floats(None, 96, 96, 3))
def convolution():
    return network((96, 96, 3), keras.applications.MobileNetV3Small((96, 96, 3), weights=None, classes=10))


@model(floats(None, 32, 32, 3))
def segmentation():
    down = [layers.Conv2D(8, 3, padding="same"), layers.GroupNormalization(2), layers.MaxPool2D()]
    middle = [layers.SeparableConv2D(8, 3, dilation_rate=2, padding="same"), layers.Conv2DTranspose(4, 3, strides=2)]
    return network((32, 32, 3), *down, *middle, layers.UpSampling2D(), layers.Cropping2D(1), layers.Resizing(20, 20))


@model(ints(None, 12))
def recurrent():
    cells = [layers.Bidirectional(layers.LSTM(8, return_sequences=True)), layers.GRU(6, return_sequences=True)]
    return network((12,), layers.Embedding(50, 8, mask_zero=True), *cells, layers.SimpleRNN(4), dtype="int32")


@model(ints(None, 16))
def attention():
    tokens = keras.Input((16,), dtype="int32")
    x = layers.Embedding(100, 32)(tokens)
    for _ in range(2):
        x = layers.LayerNormalization()(x + layers.MultiHeadAttention(4, 8)(x, x, use_causal_mask=True))
        x = layers.LayerNormalization()(x + layers.Dense(32)(layers.Dense(64, activation="gelu")(x)))
    net = keras.Model(tokens, layers.Dense(3, activation="softmax")(layers.GlobalAveragePooling1D()(x)))
    return net, lambda x: net(x)


@model(floats(5, 4))
def loops():
    weights = tf.Variable(tf.ones([4, 4]))

    def run(x):
        steps, state = tf.TensorArray(tf.float32, size=5), tf.zeros([1, 4])
        with tf.GradientTape() as tape:
            for at in tf.range(5):
                state = tf.tanh(state @ weights + x[at])
                if tf.reduce_sum(state) > 1:
                    state /= 2
                steps = steps.write(at, state)
            total = tf.scan(lambda a, b: a + b, tf.map_fn(lambda row: row * 2, steps.stack()))
        return total, steps.concat(), steps.gather([0, 2]), tape.gradient(total, weights)

    return weights, run


@model(strings(None))
def text():
    words = tf.lookup.KeyValueTensorInitializer(["a", "b", "c"], tf.constant([0, 1, 2], tf.int64))
    table, vectors = tf.lookup.StaticVocabularyTable(words, 2), tf.Variable(tf.ones([5, 4]))
    counts = tf.lookup.experimental.MutableHashTable(tf.string, tf.float32, [0.0, 0.0])

    def run(lines):
        tokens = tf.strings.split(tf.strings.regex_replace(tf.strings.lower(lines), "[.,]", ""))
        ids = tf.ragged.map_flat_values(table.lookup, tokens)
        pooled = tf.nn.safe_embedding_lookup_sparse(vectors, ids.to_sparse())
        pairs = tf.strings.reduce_join(tf.strings.ngrams(tokens, 2).to_tensor(), axis=1)
        letters = tf.strings.unicode_decode(tf.strings.substr(lines, 0, 4), "UTF-8").to_tensor(shape=[None, 4])
        return pooled, pairs, letters, counts.lookup(tf.strings.join([lines, lines]))

    return [table, vectors, counts], run


@model(strings(None))
def data():
    features = {
        "x": tf.io.FixedLenFeature([3], tf.float32),
        "tags": tf.io.VarLenFeature(tf.int64),
        "words": tf.io.RaggedFeature(tf.string),
    }

    def run(records):
        parsed = tf.data.Dataset.from_tensor_slices(records).batch(2).map(lambda x: tf.io.parse_example(x, features))
        rows = parsed.map(lambda x: x["x"]).unbatch().filter(lambda x: x[0] > 0).shuffle(4).padded_batch(2).prefetch(1)
        total = tf.zeros([3])
        for batch in rows:
            total += tf.reduce_sum(batch, 0)
        first = iter(rows).get_next_as_optional().get_value()
        return total, first, rows.enumerate().reduce(0.0, lambda a, b: a + tf.reduce_max(b[1]))

    return [], run


@model(floats(None, 3), ints(4))
def ragged():
    def run(values, lengths):
        rows = tf.RaggedTensor.from_row_lengths(values, lengths)
        joined = tf.concat([rows, tf.gather(rows, [1, 0, 3, 2])[:, :2]], axis=1)
        mapped = tf.map_fn(lambda row: row * 2, rows)
        counted = tf.ragged.range(lengths).to_tensor()
        return tf.reduce_mean(joined, axis=1), mapped.to_tensor(), counted, tf.sparse.to_dense(rows.to_sparse())

    return [], run


@model(floats(2, 4000))
def signal():
    def run(sound):
        spectrum = tf.signal.stft(sound, 256, 128)
        mel = tf.tensordot(tf.abs(spectrum), tf.signal.linear_to_mel_weight_matrix(20, 129, 8000), 1)
        return tf.signal.mfccs_from_log_mel_spectrograms(tf.math.log(mel)), tf.signal.inverse_stft(spectrum, 256, 128)

    return [], run


@model(floats(1, 8, 8, 3))
def quantised():
    def run(x):
        ops = tf.raw_ops
        x = tf.quantization.fake_quant_with_min_max_vars_per_channel(x, -tf.ones([3]), tf.ones([3]))
        x, low, high = tf.quantization.quantize(x, -1.0, 1.0, tf.quint8)
        kernel, least, most = tf.quantization.quantize(tf.ones([3, 3, 3, 4]), -1.0, 1.0, tf.quint8)
        window = {"strides": [1, 1, 1, 1], "padding": "VALID"}
        ranges = {"min_input": low, "max_input": high, "min_filter": least, "max_filter": most}
        x, low, high = ops.QuantizedConv2D(input=x, filter=kernel, **ranges, **window)
        x, low, high = ops.QuantizeDownAndShrinkRange(input=x, input_min=low, input_max=high, out_type=tf.quint8)
        x, low, high = ops.QuantizedRelu(features=x, min_features=low, max_features=high)
        x, low, high = ops.QuantizedMaxPool(input=x, min_input=low, max_input=high, ksize=[1, 2, 2, 1], **window)
        x, low, high = ops.QuantizedReshape(tensor=x, shape=[10, 10], input_min=low, input_max=high)
        x, low, high = ops.QuantizedMatMul(a=x, b=x, min_a=low, max_a=high, min_b=low, max_b=high)
        return tf.quantization.dequantize(x, low, high)

    return [], run


@model(floats(4, 6), jit_compile=True)
def xla():
    from tensorflow.compiler.tf2xla.python import xla as ops

    weights = tf.Variable(tf.ones([6, 6]))

    def run(x):
        x = ops.dynamic_update_slice(ops.sort(ops.einsum(x, weights, "ab,bc->ac")), tf.ones([1, 6]), [0, 0])
        x = ops.pad(ops.dynamic_slice(x, [1, 1], [3, 3]), 0.0, [1, 1], [0, 0], [0, 0])
        q, r = tf.linalg.qr(x)
        return tf.linalg.svd(q)[0], tf.linalg.eigh(r)[1], tf.linalg.diag_part(x), tf.linalg.diag(x), tf.argsort(x)

    return weights, run


@model(strings(), floats(20, 4), floats(20))
def detection():
    def run(file, boxes, scores):
        image = tf.image.resize(tf.io.decode_image(file, 3, expand_animations=False), [64, 64])
        image = tf.image.per_image_standardization(tf.image.adjust_hue(tf.image.central_crop(image, 0.5), 0.1))
        kept = tf.gather(boxes, tf.image.non_max_suppression(boxes, scores, 5))
        crops = tf.image.crop_and_resize(image[None], kept, tf.zeros(tf.shape(kept)[:1], tf.int32), [8, 8])
        best = tf.image.combined_non_max_suppression(boxes[None, :, None], scores[None, :, None], 3, 5)
        patches = tf.image.extract_patches(crops, [1, 2, 2, 1], [1, 2, 2, 1], [1, 1, 1, 1], "VALID")
        return patches, best.nmsed_boxes, tf.boolean_mask(boxes, scores > 0.5)

    return [], run


@model(floats(8, 12, 12, 1), ints(8))
def training():
    steps = [layers.Conv2D(4, 3), layers.BatchNormalization(), layers.AvgPool2D(2), layers.Flatten()]
    net, _ = network((12, 12, 1), *steps, layers.Dropout(0.1), layers.Dense(3))
    optimizer = keras.optimizers.Adam()
    optimizer.build(net.trainable_variables)

    def run(x, labels):
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean(tf.nn.sparse_softmax_cross_entropy_with_logits(labels, net(x, training=True)))
        optimizer.apply(tape.gradient(loss, net.trainable_variables), net.trainable_variables)
        return loss

    return [net, [each.value for each in [*net.variables, *optimizer.variables]]], run


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(MODELS))
    arguments = parser.parse_args()
    for name in arguments.names:
        build, specs, options = MODELS[name]
        module = tf.Module()
        module.held, run = build()
        module.run = tf.function(run, input_signature=specs, **options)
        tf.saved_model.save(module, str(arguments.folder / name))
        print(name, flush=True)


if __name__ == "__main__":
    main()
