"""Every view of Evaluate, on the networks and datasets that are least like the usual ones."""

import json

from streamlit.testing.v1 import AppTest

from engine.data.user_datasets import delete_dataset
from tests.pages.samples import own_run

VIEWS = ("Confusion matrix", "Scores", "Robustness")


def script():
    """Charts need a real server, so here each leaves its figure as JSON."""
    from unittest.mock import patch

    import streamlit as st

    from pages import evaluate
    from pages.components import faults
    from pages.components.figures import chart
    from pages.components.state import address

    def as_json(data, **_):
        st.json(data["figure"])
        return type("Unclicked", (), {"clicked": None})

    with patch.object(chart, "_chart", as_json), faults.guard():
        address.synchronise()
        evaluate.render(st.container())


def opened(view=VIEWS[0], **choices):
    app = AppTest.from_function(script, default_timeout=120)
    for name, value in {"view": view, **choices}.items():
        app.query_params[f"evaluate.{name}"] = value
    assert not app.run().exception
    return app


def every_view():
    apps = [opened(view) for view in VIEWS]
    assert [error.value for app in apps for error in app.error] == []
    assert all(app.json for app in apps)
    return apps


def test_two_classes_with_no_hidden_layer_and_only_training_images():
    own_run(2, 6, (5, 7, 1), [0])
    assert "no validation or test images" in every_view()[0].warning[0].value


def test_two_hundred_classes_in_colour():
    own_run(200, 500, (12, 16, 3), [0, 0, 1, 2], layers="conv 3, batchnorm, relu, dense 1, tanh")
    table = every_view()[1].dataframe[0].value
    assert (len(table), table["Class"][7]) == (200, "<b>*7*")

    figure = json.loads(opened(**{"class": "<b>*198*", "answer": "<b>*199*"}).json[0].value)
    cells, (box,) = figure["data"][0], figure["layout"]["shapes"]
    row, column = round(box["y0"] + 0.5), round(box["x0"] + 0.5)
    assert (len(cells["z"]), cells["customdata"][row][column]) == (30, [198, 199])
    assert cells["hovertext"][row][column].startswith("&lt;b&gt;*198* read as &lt;b&gt;*199*")


def test_pages_reach_every_picture_that_the_caption_counts():
    own_run(2, 240, (4, 4, 1), [0, 1])
    caption = next(each.value for each in opened().caption if "mistakes" in each.value)
    pages = [opened(page=str(page)) for page in range(1, int(opened().number_input[0].max) + 1)]
    shown = sum(each.proto.body.count("<figure") for app in pages for each in app.get("html"))
    assert len(pages) > 1 and caption.startswith(f"{shown} mistakes")


def test_a_run_that_diverged_says_so():
    settings = {"optimizer": "sgd", "learning_rate": 1000, "l2": 100, "batch_size": 2}
    own_run(3, 60, (6, 6, 3), [0, 0, 2], layers="dense 5, relu", **settings)
    assert all("diverged" in app.warning[0].value for app in every_view())


def test_a_deleted_dataset_is_named():
    own_run(2, 20, (6, 6, 1), [0, 1])
    delete_dataset("own")
    assert 'no dataset "own"' in opened().error[0].value.replace("\\", "")


def test_an_empty_page_offers_to_train():
    assert opened().button[0].label == "Train the default network"
