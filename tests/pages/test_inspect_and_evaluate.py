"""Every view of both pages, on the networks and datasets that are least like the usual ones."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from engine import RunConfig, create_run, train
from engine.data.dataset import make_dataset, write_dataset
from engine.data.user_datasets import delete_dataset, new_folder
from pages.components.evaluate.score_figures import confusion_matrix

VIEWS = {
    "inspect": ("inside", ["Weights", "Follow a picture", "Units", "Map", "Layer health"]),
    "evaluate": (
        "report",
        ["Confusion matrix", "By class", "Worst mistakes", "Calibration", "Robustness"],
    ),
}


def own_run(classes, count, shape, parts, **settings):
    rng = np.random.default_rng(0)
    images = rng.integers(0, 256, (count, *shape), np.uint8)
    names = [f"<b>*{number}*" for number in range(classes)]
    labels, split = np.arange(count) % classes, rng.choice(parts, count)
    with new_folder("own") as folder:
        write_dataset(make_dataset("own", images, labels, split, names), folder)
    run = create_run(RunConfig(dataset="own", epochs=2).replace(**settings))
    train(run)
    return run


def script(name):
    """Charts need a real server, so here each leaves its figure as JSON."""
    from importlib import import_module
    from unittest.mock import patch

    import streamlit as st

    from pages.components import address, chart, faults

    def as_json(key, data, **_):
        st.json(data["figure"])
        return st.session_state.get(key) or type("Unclicked", (), {"clicked": None})

    with patch.object(chart, "_chart", as_json), faults.guard():
        address.synchronise()
        import_module(f"pages.{name}").render(st.container())


def opened(page, view):
    app = AppTest.from_function(script, args=(page,), default_timeout=120)
    app.session_state[VIEWS[page][0]] = view
    assert not app.run().exception
    return app


def errors():
    """By view, for every layer that a view offers."""
    found = {}
    for page, (_, views) in VIEWS.items():
        for view in views:
            app = opened(page, view)
            layers = [box.options for box in app.selectbox if box.key == "layer"]
            for layer in [None, *(layers[0][1:] if layers else [])]:
                if layer:
                    app.session_state[VIEWS[page][0]] = view
                    app.selectbox(key="layer").select(layer).run()
                if app.error:
                    found[view] = app.error[0].value.replace("\\", "")
                elif app.tabs:
                    assert next(tab for tab in app.tabs if tab.label == view).children
    return found


def test_two_classes_with_no_hidden_layer_and_only_training_images():
    own_run(2, 6, (5, 7, 1), [0])
    assert errors() == {}
    assert "no validation or test images" in opened("evaluate", "By class").warning[0].value


def test_two_hundred_classes_in_colour_with_batch_normalisation():
    layers = "avgpool 2, conv 3, batchnorm, relu, conv 2 kernel=1, dropout 0.2, dense 1, tanh"
    own_run(200, 500, (12, 16, 3), [0, 0, 1, 2], layers=layers)
    assert errors() == {}
    table = opened("evaluate", "By class").dataframe[0].value
    assert (len(table), table["Class"][7]) == (200, "<b>*7*")


def test_a_run_that_diverged_in_its_first_epoch():
    settings = {"optimizer": "sgd", "learning_rate": 1000, "l2": 100, "batch_size": 2}
    run = own_run(3, 60, (6, 6, 3), [0, 0, 2], layers="dense 5, relu", **settings)
    assert (run.state().status, run.state().epoch) == ("diverged", 0)
    assert errors() == {}


def test_zero_weights_have_everything_but_a_map():
    own_run(3, 60, (6, 6, 1), [0, 1], layers="dense 5, relu", initialisation="zeros")
    assert errors() == {"Map": "This layer puts out the same for every image, so there is no map."}


def test_weights_still_show_when_the_dataset_has_gone():
    own_run(2, 20, (6, 6, 1), [0, 1])
    delete_dataset("own")
    found = errors()
    assert "Weights" not in found and len(found) == 9
    assert all('no dataset "own"' in message for message in found.values())


@pytest.mark.parametrize("page", VIEWS)
def test_an_empty_page_offers_to_train(page):
    assert opened(page, "").button[0].label == "Train the default network"


def test_a_large_confusion_matrix_keeps_the_troubled_classes_and_their_numbers():
    counts = np.eye(200, dtype=int)
    counts[150, 199] = 4
    cells = confusion_matrix(counts, [f"<{i}>" for i in range(200)], (150, 199))["data"][0]
    assert len(cells["z"]) == 30
    assert (cells["customdata"][-2][-1], cells["text"][-2][-1]) == ([150, 199], "4")
    assert cells["hovertext"][-2][-1] == "&lt;150&gt; read as &lt;199&gt;: 4"
