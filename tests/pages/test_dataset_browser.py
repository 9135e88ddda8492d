from streamlit.testing.v1 import AppTest


def page():
    import streamlit as st

    from engine.training.presets import preset
    from pages.components.data.dataset_browser import browse

    st.session_state.setdefault("settings", preset("fashion-cnn"))
    browse()


def test_fashion_mnist_is_only_downloaded_when_asked_for(failed_downloads):
    app = AppTest.from_function(page, default_timeout=60).run()
    assert ([button.label for button in app.button], failed_downloads) == (
        ["Download it (31 MB)"],
        [],
    )
    app.button[0].click().run()
    assert (app.error[0].value, len(failed_downloads)) == ("No network 403", 1)
