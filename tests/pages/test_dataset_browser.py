from streamlit.testing.v1 import AppTest


def page():
    from pages.components.data.dataset_browser import browse
    from pages.components.state import address

    address.synchronise()
    browse()


def test_fashion_mnist_is_only_downloaded_when_asked_for(failed_downloads):
    app = AppTest.from_function(page, default_timeout=60)
    app.query_params["preset"] = "fashion-cnn"
    app.run()
    assert ([button.label for button in app.button], failed_downloads) == (
        ["Download it (31 MB)"],
        [],
    )
    app.button[0].click().run()
    assert (app.error[0].value, len(failed_downloads)) == ("No network 403", 1)
