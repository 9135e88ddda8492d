from pathlib import Path

import numpy as np
from streamlit.testing.v1 import AppTest

from engine import list_runs
from engine.data.drawn import start_drawn_dataset
from engine.runs import control
from engine.training import pretrained
from tests.data.test_drawn import frames


def dashboard(**query):
    app = AppTest.from_file(Path(__file__).parents[2] / "dashboard.py", default_timeout=60)
    app.query_params.update(query)

    def press(label):
        next(button for button in app.button if button.label == label).click().run()

    return app, press


def test_a_failed_download_offers_a_retry_and_the_sample_but_swaps_nothing(failed_downloads):
    app, press = dashboard(preset="classic-mlp")
    app.run()
    assert failed_downloads == []
    press("Train")
    assert "403" in app.error[0].value
    press("Try again")
    assert len(failed_downloads) == 2 and list_runs() == []
    assert app.session_state["address"].settings.dataset == "fashion-mnist"
    press("Use the bundled sample")
    assert app.session_state["address"].settings.dataset == "fashion-mnist-sample"


def test_pretrained_weights_are_announced_and_can_be_done_without(monkeypatch):
    def offline(progress):
        raise pretrained.WeightsError("No route to host.")

    monkeypatch.setattr(pretrained, "fetch_weights", offline)
    monkeypatch.setattr(control, "start", lambda run, **options: None)
    book = start_drawn_dataset("things", "ab", things=True)
    for label in (0, 1):
        book.record(label, frames(np.random.default_rng(label), 2))
    app, press = dashboard(preset="photos", dataset="things")
    assert any("22 MB" in caption.value for caption in app.run().caption)
    press("Train")
    assert "No route to host" in app.run().error[0].value and list_runs() == []
    press("Train from scratch")
    assert [pretrained.is_pretrained(run.config) for run in list_runs()] == [False]
