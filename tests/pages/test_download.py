from pathlib import Path

from streamlit.testing.v1 import AppTest

from engine import list_runs


def test_a_failed_download_offers_a_retry_and_the_sample_but_swaps_nothing(failed_downloads):
    app = AppTest.from_file(Path(__file__).parents[2] / "dashboard.py", default_timeout=60)
    app.query_params["preset"] = "classic-mlp"

    def press(label):
        next(button for button in app.button if button.label == label).click().run()

    app.run()
    assert failed_downloads == []
    press("Train")
    assert "403" in app.error[0].value
    press("Try again")
    assert len(failed_downloads) == 2 and list_runs() == []
    assert app.session_state["settings"].dataset == "fashion-mnist"
    press("Use the bundled sample")
    assert app.session_state["settings"].dataset == "fashion-mnist-sample"
