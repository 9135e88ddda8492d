from streamlit.testing.v1 import AppTest

from engine.data import download


def page():
    import streamlit as st

    from engine.runs.presets import preset
    from pages.components.data.dataset_browser import browse

    st.session_state.setdefault("settings", preset("fashion-cnn"))
    browse()


def test_fashion_mnist_is_only_downloaded_when_asked_for(monkeypatch, tmp_path):
    attempts = []

    def refuse(progress):
        attempts.append(progress)
        raise download.DownloadError("No network")

    monkeypatch.setenv("GLASSNET_HOME", str(tmp_path))
    monkeypatch.setattr(download, "local_folder", lambda: None)
    monkeypatch.setattr(download, "fetch", refuse)
    app = AppTest.from_function(page, default_timeout=60).run()
    assert ([button.label for button in app.button], attempts) == (["Download it (31 MB)"], [])
    app.button[0].click().run()
    assert (app.error[0].value, len(attempts)) == ("No network", 1)
