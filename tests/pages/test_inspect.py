"""Every view of the page, on the networks and datasets that are least like the usual ones."""

import json

from streamlit.testing.v1 import AppTest

from engine import RunConfig, create_run, train
from engine.data.user_datasets import delete_dataset
from engine.explain.diagram import stages
from tests.pages.samples import own_run


def script():
    """Charts and diagrams need a real server, so here each leaves its data as JSON."""
    import json
    from unittest.mock import patch

    import streamlit as st

    from pages import inspect
    from pages.components import faults
    from pages.components.figures import chart, diagram, plane
    from pages.components.state import address

    def as_json(key, data, **_):
        st.json(json.dumps(data, allow_nan=False))
        return type("Unclicked", (), {"clicked": None})

    with (
        patch.object(chart, "_chart", as_json),
        patch.object(diagram, "diagram_component", as_json),
        patch.object(plane, "diagram_component", as_json),
    ):
        address.synchronise()
        with faults.guard():
            inspect.render(st.container())


def opened(**choices):
    app = AppTest.from_function(script, default_timeout=120)
    for name, value in choices.items():
        app.query_params[f"inspect.{name}"] = json.dumps(value)
    assert not app.run().exception
    return app


def errors(run):
    """By view. The network is opened at every stage, and at a unit of each, which is off."""
    views = [{"view": "Map"}, {"view": "Layer health"}]
    for number in range(1, len(stages(run.network))):
        views.append({"view": "Network", "part": [number, None], "change": True})
        views.append({"view": "Network", "part": [number, 0], "off": True, "direction": "Backward"})
    apps = [(choices["view"], opened(**choices)) for choices in views]
    assert all(app.json or app.error for _, app in apps)
    return {view: app.error[0].value.replace("\\", "") for view, app in apps if app.error}


def test_two_classes_with_no_hidden_layer_and_only_training_images():
    assert errors(own_run(2, 6, (5, 7, 1), [0])) == {}


def test_two_hundred_classes_in_colour_with_batch_normalisation_and_a_block():
    layers = "avgpool 2, conv 3, batchnorm, relu, residual(conv 3 kernel=1, depthwise 1), dense 1"
    assert errors(own_run(200, 500, (12, 16, 3), [0, 0, 1, 2], layers=layers)) == {}


def test_a_table_with_no_hidden_layer():
    assert errors(own_run(3, 60, (20,), [0, 1])) == {}


def test_points_with_extra_inputs():
    train(run := create_run(RunConfig(dataset="xor", epochs=2, layers="features xy, dense 2")))
    assert errors(run) == {}


def test_a_run_that_diverged_in_its_first_epoch_says_so():
    settings = {"optimizer": "sgd", "learning_rate": 1000, "l2": 100, "batch_size": 2}
    run = own_run(3, 60, (6, 6, 3), [0, 0, 2], layers="dense 5, relu", **settings)
    assert (run.state().status, run.state().epoch) == ("diverged", 0)
    assert errors(run) == {}
    assert "weights from before" in opened().warning[0].value


def test_zero_weights_have_everything_but_a_map():
    run = own_run(3, 60, (6, 6, 1), [0, 1], layers="dense 5, relu", initialisation="zeros")
    assert list(errors(run)) == ["Map"]


def test_the_network_and_its_weights_still_show_when_the_dataset_has_gone():
    own_run(2, 20, (6, 6, 1), [0, 1])
    delete_dataset("own")
    app = opened()
    assert 'no dataset "own"' in app.error[0].value.replace("\\", "")
    assert json.loads(app.json[0].value)["columns"] and len(app.json) == 2


def test_choices_from_a_link_that_do_not_fit_are_ignored():
    own_run(2, 20, (6, 6, 1), [0, 1])
    for part in ([9, 0], [1, 99], "x", [1]):
        assert not opened(part=part, image=10**6, moment=3).error


def test_an_empty_page_offers_to_train_even_from_a_link_to_someone_elses_run():
    app = AppTest.from_function(script, default_timeout=120)
    app.query_params["run"] = "20250101-120000-abcdef0"
    for each in (opened(), app.run()):
        assert each.button[0].label == "Train the default network" and not each.warning
