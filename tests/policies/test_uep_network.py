"""The compiled network against its definition in torch."""

import pickle

import numpy as np
import pytest
import torch
from scipy import stats

from nsbench.policies.uep import network, schedule
from nsbench.policies.uep.diffusion import draw_antithetic, draw_batch
from nsbench.policies.uep.schedule import STEPS, Batch
from nsbench.policies.uep.torch_network import TorchNetwork, state_dict

ARMS = 3


def twins(features=6, learning_rate=0.0015):
    compiled, twin = (network.new_network(ARMS, features, 16, learning_rate) for _ in range(2))
    defined = TorchNetwork(twin, "cpu")
    for model in (compiled, defined):
        model.start(np.array([7]))
    return compiled, defined


def scrambled(features, rng):
    """Heads start at 0, which would hide every gradient below them."""
    compiled, defined = twins(features)
    compiled.weights.flat[:] += rng.normal(0, 0.2, compiled.weights.flat.shape)
    defined.model.load_state_dict(state_dict(compiled.weights))
    return compiled, defined


def batch_of(examples, rng):
    return Batch(examples, rng.integers(STEPS, size=len(examples)), rng.standard_normal(len(examples)))


def sampled(model, arm, context, noise):
    samples = np.zeros(noise.shape[1])
    return model.sample(arm, context, noise, samples), samples


@pytest.mark.parametrize("features", [1, 6, 8])
def test_every_gradient_and_the_outputs(features):
    rng = np.random.default_rng(features)
    compiled, defined = scrambled(features, rng)
    for arm in (2, 0, 0):
        batch = batch_of(rng.standard_normal((16, features + 1)), rng)
        network.find_gradient(compiled, arm, batch)
        defined.model.zero_grad()
        defined.loss(arm, batch).backward()
        for name, parameter in defined.model.named_parameters():
            scale = float(parameter.grad.abs().max())
            assert scale > 0
            torch.testing.assert_close(
                state_dict(compiled.gradient)[name], parameter.grad, rtol=0, atol=1e-4 * scale
            )

        given = arm, rng.standard_normal(features), rng.standard_normal((STEPS + 1, 8))
        for ours, theirs in zip(sampled(compiled, *given), sampled(defined, *given), strict=True):
            assert ours == pytest.approx(theirs, abs=1e-3)


def test_the_parameters_after_many_steps():
    rng, (compiled, defined) = np.random.default_rng(0), twins()
    start = state_dict(compiled.weights)
    for _ in range(200):
        examples = rng.standard_normal((16, 7))
        examples[:, -1] = 2 * examples[:, 0] + 0.3 * examples[:, -1]  # Large enough to be clipped at times.
        arm, batch = int(rng.integers(ARMS)), batch_of(examples, rng)
        for model in (compiled, defined):
            model.train(arm, batch)
    for name, parameter in defined.model.state_dict().items():
        moved = float((parameter - start[name]).abs().max())
        assert moved > 0.005
        torch.testing.assert_close(state_dict(compiled.weights)[name], parameter, rtol=0, atol=0.01 * moved)


def test_a_copy_goes_on_learning():
    rng, (original, _) = np.random.default_rng(0), twins()
    batch, copied = batch_of(rng.standard_normal((16, 7)), rng), pickle.loads(pickle.dumps(original))
    for model in (original, copied):
        model.train(0, batch)
    assert np.array_equal(copied.weights.heads, original.weights.heads)
    assert copied.weights.heads.any()


def test_cosine_schedule():
    beta = schedule.cosine_schedule()
    assert (len(beta), beta[-1]) == (20, 0.999)
    assert np.prod(1 - beta[:10]) == pytest.approx(0.4938, abs=1e-4)


def test_the_draws_have_their_distributions():
    stream, noise = np.array([1]), np.zeros((5000, 8))
    draw_antithetic(noise, stream)
    assert np.array_equal(noise[:, ::2], -noise[:, 1::2])
    assert stats.kstest(noise[:, ::2].ravel(), "norm").pvalue > 0.01

    batch = Batch(np.zeros((20_000, 1)), np.zeros(20_000, np.int64), np.zeros(20_000))
    draw_batch(batch, np.arange(500.0)[:, None], 1200, 40.0, stream)
    assert ((199 - batch.examples) % 500).mean() == pytest.approx(39.5, rel=0.02)
    assert stats.chisquare(np.bincount(batch.steps, minlength=STEPS)).pvalue > 0.01


def test_the_ddpm_learns_a_known_conditional_distribution():
    """Arm 0 is N(1.5·context, 0.4²). Arm 1 has two modes, at ±1.5, which no Gaussian head could give."""
    rng, model = np.random.default_rng(0), network.new_network(2, 1, 2000, 0.01)
    model.start(np.array([1]))
    for step in range(4000):
        contexts = rng.uniform(-1, 1, 96)
        bimodal = rng.choice([-1.5, 1.5], 96) + 0.1 * rng.standard_normal(96)
        values = bimodal if step % 2 else 1.5 * contexts + 0.4 * rng.standard_normal(96)
        slowing = model._replace(learning_rate=0.01 * (1 - step / 4000))
        slowing.train(step % 2, batch_of(np.column_stack([contexts, values]), rng))
    for arm, context, mean, deviation in ((0, -0.8, -1.2, 0.4), (0, 0.6, 0.9, 0.4), (1, 0.5, 0, 1.5)):
        head, samples = sampled(model, arm, np.array([context]), rng.standard_normal((STEPS + 1, 2000)))
        assert (samples.mean(), samples.std()) == pytest.approx((mean, deviation), abs=0.15)
        assert head == pytest.approx(deviation, rel=0.25)
    assert (np.abs(samples) < 0.75).mean() < 0.05
