import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import GlassnetError
from engine.sweeps import space as spaces
from engine.sweeps.search import Search
from engine.sweeps.sweep import METHODS, create_sweep, list_sweeps
from engine.training.presets import PRESETS, preset


@given(st.sampled_from(PRESETS), st.data())
def test_a_choice_can_be_read_back_from_its_config(name, data):
    base = preset(name)
    space = {name: spaces.usual_values(base, name) for name in spaces.can_vary(base)}
    choice = {name: data.draw(st.integers(0, len(values) - 1)) for name, values in space.items()}
    assert spaces.choice_of(base, space, spaces.configure(base, space, choice)) == choice


@given(st.integers(1, 1000))
def test_a_grid_fits_its_budget_and_keeps_the_ends_of_each_range(most):
    space = spaces.usual_space(preset("mlp"))
    coarse = spaces.coarsened(space, most)
    assert most / 2 <= spaces.size(coarse) <= most
    for name, values in coarse.items():
        assert list(values) == sorted(set(values))
        assert len(values) == 1 or (values[0], values[-1]) == (space[name][0], space[name][-1])


def test_width_scales_units_and_filters_only():
    layers = "conv 6 kernel=5, relu, maxpool 2, dense 1, dropout 0.5"
    assert spaces.widened(layers, 0.5) == "conv 3 kernel=5, relu, maxpool 2, dense 1, dropout 0.5"


@pytest.mark.parametrize(
    ("text", "space"),
    [
        ("batch_size=100:20", {"batch_size": (20, 32, 64, 100)}),
        ("Learning-Rate=0.1, 1e-3", {"learning_rate": (0.001, 0.1)}),
        ("width", {"width": (0.5, 0.75, 1, 1.5, 2)}),
    ],
)
def test_ranges_from_the_command_line(text, space):
    assert spaces.parse_axis(preset("mlp"), text) == space


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("colour", "cannot vary"),
        ("l2=a:b", "LOW:HIGH"),
        ("l2=nan", "finite"),
        ("learning_rate=0:1", "greater than 0"),
        ("batch_size=2.5", "integer"),
        ("width=-1", "greater than 0"),
        ("width=1e300", "layer sizes"),
    ],
)
def test_bad_ranges_are_refused_before_anything_is_stored(small, text, cause):
    with pytest.raises(GlassnetError, match=cause):
        create_sweep(small, 4, spaces.parse_axis(small, text))
    assert list_sweeps() == []


@pytest.mark.parametrize("method", METHODS)
def test_no_settings_are_tried_twice_even_across_a_resume(small, method):
    space = {"learning_rate": (0.001, 0.003, 0.01), "width": (0.5, 1, 2)}
    plan = create_sweep(small, 50, space, method).plan
    first = Search(plan, 0)
    tried = [first.propose() for _ in range(4)]
    second = Search(plan, 4)
    for config in tried:
        second.adopt(config)
    tried += iter(second.propose, None)
    assert len(set(tried)) == len(tried) == plan.trials == 9
    assert method == "grid" or tried[0] == small


def test_layers_inside_a_residual_block_widen_with_those_before_it():
    wide = spaces.widened("dense 8, residual(dense 8, relu), frozen(dense 4)", 2)
    assert wide == "dense 16, residual(dense 16, relu), frozen(dense 4)"
