"""UEP's DDPM, compiled: the network of `torch_network.py`, with its gradient and Adam's step written out."""

import math
from typing import Any, NamedTuple

import numpy as np

from nsbench._common.types import Floats, Ints
from nsbench._compiler.kernels import always_compiled
from nsbench._compiler.vectors import (
    WIDTH,
    Matrix,
    Vector,
    aligned_zeros,
    load,
    multiply,
    multiply_add,
    root,
    spread,
    store,
    total,
    transpose,
    where_positive,
)
from nsbench.policies.uep.schedule import (
    ADAM_EPSILON,
    BETA_1,
    BETA_2,
    DEVIATION_FLOOR,
    DEVIATION_SHIFT,
    EMBEDDING,
    HIDDEN,
    JITTER,
    LIKELIHOOD_WEIGHT,
    LIMIT,
    MAX_GRADIENT_NORM,
    NOISE,
    OF_CLEAN,
    OF_NOISY,
    SIGNAL,
    STEPS,
    Batch,
)
from nsbench.policies.uep.splitmix import normal_pair

_LAYER_NORM_EPSILON = 1e-5
_NO_ARM = -1


class Weights(NamedTuple):
    """Views of `flat`. A layer's matrix has a row per input, and a hidden layer is one vector wide."""

    flat: Matrix
    step: Matrix
    arm: Matrix
    from_embedding: Matrix
    from_inputs: Matrix  # From the context, y and a constant 1.
    second: Matrix
    second_bias: Matrix
    heads: Matrix  # A row for v, and one for the deviation.
    head_biases: Matrix

    def __reduce__(self) -> tuple[Any, ...]:
        """Copied field by field, the views would come apart from `flat`, and miss its training."""
        return _new_weights, (len(self.arm), len(self.from_inputs) - 2, np.array(self.flat))


class Layers(NamedTuple):
    """What a pass leaves behind, or the loss's gradient with respect to that."""

    embedding: Matrix  # [step, EMBEDDING], for one arm.
    embedded: Matrix  # [step, HIDDEN]: the embedding's part of the first layer.
    inputs: Matrix  # The rest have a row per example.
    first: Matrix
    second: Matrix
    heads: Matrix


class Adam(NamedTuple):
    momentum: Matrix
    mean_square: Matrix
    steps: Ints


class Network(NamedTuple):
    weights: Weights
    gradient: Weights
    layers: Layers
    backward: Layers
    transposed: Matrix  # Scratch.
    norm_scales: Floats  # What LayerNorm multiplied each step's embedding by.
    embedded_arm: Ints  # Whose embedding `layers` holds for the present weights.
    adam: Adam
    learning_rate: float

    @property
    def step_cost(self) -> float:
        return 22_000 + 150 * len(self.weights.arm)

    def start(self, stream: Ints) -> None:
        draw_weights(self.weights, stream)

    def train(self, arm: int, batch: Batch) -> None:
        find_gradient(self, arm, batch)
        descend(self.weights.flat, self.gradient.flat, self.adam, self.learning_rate)
        self.embedded_arm[0] = _NO_ARM

    def sample(self, arm: int, context: Floats, noise: Floats, samples: Floats) -> float:
        """Runs the reverse process from noise[STEPS] into `samples`, and gives the forecast's deviation."""
        return reverse_process(self, arm, context, noise, samples)


@always_compiled
def draw_weights(weights: Weights, stream: Ints) -> None:
    """Biases and heads start at 0."""
    features = len(weights.from_inputs) - 2
    _draw(weights.step, 1.0, stream)
    _draw(weights.arm, 1.0, stream)
    _draw(weights.from_embedding, 0.7, stream)
    _draw(weights.from_inputs[:features], 0.7 / math.sqrt(features), stream)
    _draw(weights.from_inputs[features : features + 1], 0.5, stream)
    _draw(weights.second, math.sqrt(2 / HIDDEN), stream)


def _draw(matrix: Matrix, deviation: float, stream: Ints) -> None:
    for row in range(len(matrix)):
        for column in range(matrix.shape[1]):
            matrix[row, column] = deviation * normal_pair(stream)[0]


@always_compiled
def find_gradient(network: Network, arm: int, batch: Batch) -> None:
    weights, layers, back = network.weights, network.layers, network.backward
    rows, features = len(batch.steps), len(weights.from_inputs) - 2
    _embed(network, arm)
    for row in range(rows):
        step, x = batch.steps[row], batch.examples[row, features]
        _set_inputs(
            layers.inputs, row, batch.examples[row], SIGNAL[step] * x + NOISE[step] * batch.noise[row]
        )
    multiply(layers.first[:rows], layers.inputs, weights.from_inputs)
    for row in range(rows):
        store(
            layers.first,
            row,
            0,
            _relu(load(layers.first, row, 0) + load(layers.embedded, batch.steps[row], 0)),
        )
    _finish_pass(weights, layers, rows)

    for row in range(rows):
        signal, noise = SIGNAL[batch.steps[row]], NOISE[batch.steps[row]]
        error = layers.heads[row, 0] - (signal * batch.noise[row] - noise * batch.examples[row, features])
        raw = _head(weights, layers, row, 1)
        precision = 1 / _deviation(raw)
        back.heads[row, 0] = (2 * signal * signal + LIKELIHOOD_WEIGHT * precision * precision) * error / rows
        by_deviation = LIKELIHOOD_WEIGHT * precision * (1 - (error * precision) ** 2) / rows
        back.heads[row, 1] = by_deviation / (1 + math.exp(-raw - DEVIATION_SHIFT))
    _through_hidden_layers(network, batch.steps)
    _through_embedding(network, arm)


def _through_hidden_layers(network: Network, steps: Ints) -> None:
    weights, gradient, layers, back = network.weights, network.gradient, network.layers, network.backward
    rows = len(steps)
    biases = head_biases = spread(0.0)
    for row in range(rows):
        pushed = back.heads[row, 0] * load(weights.heads, 0, 0) + back.heads[row, 1] * load(
            weights.heads, 1, 0
        )
        store(back.second, row, 0, where_positive(load(layers.second, row, 0), pushed))
        biases, head_biases = biases + load(back.second, row, 0), head_biases + load(back.heads, row, 0)
    store(gradient.second_bias, 0, 0, biases)
    store(gradient.head_biases, 0, 0, head_biases)
    multiply(gradient.heads, back.heads.T, layers.second[:rows])
    multiply(gradient.second, layers.first.T, back.second[:rows])

    transpose(network.transposed, weights.second)
    multiply(back.first[:rows], back.second, network.transposed)
    for step in range(STEPS):
        store(back.embedded, step, 0, spread(0.0))
    for row in range(rows):
        pushed = where_positive(load(layers.first, row, 0), load(back.first, row, 0))
        store(back.first, row, 0, pushed)
        store(back.embedded, steps[row], 0, load(back.embedded, steps[row], 0) + pushed)
    multiply(gradient.from_inputs, layers.inputs.T, back.first[:rows])


def _through_embedding(network: Network, arm: int) -> None:
    gradient, embedding, back = network.gradient, network.layers.embedding, network.backward
    multiply(gradient.from_embedding, embedding.T, back.embedded)
    transpose(network.transposed, network.weights.from_embedding)
    multiply(back.embedding, back.embedded, network.transposed)
    for other in range(len(gradient.arm)):
        for column in range(0, EMBEDDING, WIDTH):
            store(gradient.arm, other, column, spread(0.0))
    for step in range(STEPS):
        # LayerNorm removes the mean and the length, so its gradient has no part along either.
        sums = along = spread(0.0)
        for column in range(0, EMBEDDING, WIDTH):
            pushed = load(back.embedding, step, column)
            sums, along = sums + pushed, along + pushed * load(embedding, step, column)
        mean, overlap = total(sums) / EMBEDDING, total(along)
        for column in range(0, EMBEDDING, WIDTH):
            pushed = load(back.embedding, step, column) - mean - overlap * load(embedding, step, column)
            store(gradient.step, step, column, network.norm_scales[step] * pushed)
            store(
                gradient.arm, arm, column, load(gradient.arm, arm, column) + load(gradient.step, step, column)
            )


@always_compiled
def descend(weights: Matrix, gradient: Matrix, adam: Adam, learning_rate: float) -> None:
    """Clips the gradient's norm, and takes Adam's step."""
    squares = spread(0.0)
    for row in range(len(weights)):
        squares += load(gradient, row, 0) * load(gradient, row, 0)
    clipping = min(1.0, MAX_GRADIENT_NORM / (math.sqrt(total(squares)) + 1e-6))
    adam.steps[0] += 1
    correction = math.sqrt(1 - math.pow(BETA_2, float(adam.steps[0])))
    rate = learning_rate * correction / (1 - math.pow(BETA_1, float(adam.steps[0])))
    for row in range(len(weights)):
        # The tiny constant keeps the moments of unused weights from decaying into slow subnormal numbers.
        slope = multiply_add(clipping, load(gradient, row, 0), spread(1e-15))
        momentum = multiply_add(BETA_1, load(adam.momentum, row, 0), (1 - BETA_1) * slope)
        mean_square = multiply_add(BETA_2, load(adam.mean_square, row, 0), (1 - BETA_2) * slope * slope)
        store(adam.momentum, row, 0, momentum)
        store(adam.mean_square, row, 0, mean_square)
        direction = momentum / (root(mean_square) + ADAM_EPSILON * correction)
        store(weights, row, 0, multiply_add(-rate, direction, load(weights, row, 0)))


@always_compiled
def reverse_process(network: Network, arm: int, context: Floats, noise: Floats, samples: Floats) -> float:
    weights, layers, rows = network.weights, network.layers, len(samples)
    _embed(network, arm)
    _set_inputs(layers.inputs, 0, context, 0.0)
    multiply(layers.first[:1], layers.inputs, weights.from_inputs)
    from_context, from_y = load(layers.first, 0, 0), load(weights.from_inputs, len(context), 0)
    deviation = 0.0
    for row in range(rows):
        samples[row] = noise[STEPS, row]
    for step in range(STEPS - 1, -1, -1):
        shared = from_context + load(layers.embedded, step, 0)
        for row in range(rows):
            store(layers.first, row, 0, _relu(multiply_add(samples[row], from_y, shared)))
        _finish_pass(weights, layers, rows)
        for row in range(rows):
            if step == STEPS - 1:
                deviation += _deviation(_head(weights, layers, row, 1)) / rows
            y = samples[row]
            clean = min(max(SIGNAL[step] * y - NOISE[step] * layers.heads[row, 0], -LIMIT), LIMIT)
            samples[row] = OF_CLEAN[step] * clean + OF_NOISY[step] * y + JITTER[step] * noise[step, row]
    return deviation


def _embed(network: Network, arm: int) -> None:
    """Every step's embedding with this arm's. The forecast's often serves the next training step too."""
    if network.embedded_arm[0] == arm:
        return
    network.embedded_arm[0] = arm
    weights, embedding = network.weights, network.layers.embedding
    for step in range(STEPS):
        sums = squares = spread(0.0)
        for column in range(0, EMBEDDING, WIDTH):
            both = load(weights.step, step, column) + load(weights.arm, arm, column)
            store(embedding, step, column, both)
            sums, squares = sums + both, squares + both * both
        mean = total(sums) / EMBEDDING
        scale = 1 / math.sqrt(total(squares) + EMBEDDING * (_LAYER_NORM_EPSILON - mean * mean))
        network.norm_scales[step] = scale
        for column in range(0, EMBEDDING, WIDTH):
            store(embedding, step, column, scale * (load(embedding, step, column) - mean))
    multiply(network.layers.embedded, embedding, weights.from_embedding)


def _set_inputs(inputs: Matrix, row: int, context: Floats, y: float) -> None:
    features = inputs.shape[1] - 2
    for feature in range(features):
        inputs[row, feature] = context[feature]
    inputs[row, features], inputs[row, features + 1] = y, 1.0


def _finish_pass(weights: Weights, layers: Layers, rows: int) -> None:
    """From the first layer to v."""
    multiply(layers.second[:rows], layers.first, weights.second)
    for row in range(rows):
        store(layers.second, row, 0, _relu(load(layers.second, row, 0) + load(weights.second_bias, 0, 0)))
        layers.heads[row, 0] = _head(weights, layers, row, 0)


def _head(weights: Weights, layers: Layers, row: int, head: int) -> float:
    return total(load(layers.second, row, 0) * load(weights.heads, head, 0)) + weights.head_biases[0, head]


def _relu(vector: Vector) -> Vector:
    return where_positive(vector, vector)


def _deviation(raw: float) -> float:
    shifted = raw + DEVIATION_SHIFT
    return max(shifted, 0.0) + math.log1p(math.exp(-abs(shifted))) + DEVIATION_FLOOR


def new_network(n_arms: int, features: int, rows: int, learning_rate: float) -> Network:
    """For batches and samples of up to `rows`."""
    weights = _new_weights(n_arms, features)
    adam = Adam(aligned_zeros(*weights.flat.shape), aligned_zeros(*weights.flat.shape), np.zeros(1, np.int64))
    return Network(
        weights,
        _new_weights(n_arms, features),
        _new_layers(features, rows),
        _new_layers(features, rows),
        aligned_zeros(HIDDEN, EMBEDDING),
        np.zeros(STEPS),
        np.full(1, _NO_ARM),
        adam,
        learning_rate,
    )


def _new_weights(n_arms: int, features: int, values: Any = 0) -> Weights:
    shapes = [(STEPS, EMBEDDING), (n_arms, EMBEDDING)]
    shapes += [(inputs, HIDDEN) for inputs in (EMBEDDING, features + 2, HIDDEN, 1, 2, 1)]
    ends = np.cumsum([rows * columns // WIDTH for rows, columns in shapes])
    flat = aligned_zeros(int(ends[-1]), WIDTH)
    flat[:] = values
    return Weights(flat, *map(np.reshape, np.split(flat, ends[:-1]), shapes))


def _new_layers(features: int, rows: int) -> Layers:
    shapes = [(STEPS, EMBEDDING), (STEPS, HIDDEN), (rows, features + 2), *[(rows, HIDDEN)] * 3]
    return Layers(*(aligned_zeros(*shape) for shape in shapes))
