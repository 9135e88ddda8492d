from streamlit.testing.v1 import AppTest


def script():
    import streamlit as st

    from pages.components.state.clicks import action_button, report_stale_clicks

    if action_button("Remove", st.session_state["shown"]):
        st.session_state["removed"].append(st.session_state["shown"])
    report_stale_clicks()


def opened():
    app = AppTest.from_function(script, default_timeout=30)
    app.session_state["shown"], app.session_state["removed"] = "a", []
    return app.run()


def test_a_repeated_click_acts_once(monkeypatch):
    monkeypatch.setattr("pages.components.state.clicks.REPEAT_SECONDS", 1e9)
    app = opened().button[0].click().run().button[0].click().run().run()
    assert app.session_state["removed"] == ["a"]
    app.session_state["shown"] = "b"
    assert app.run().button[0].click().run().session_state["removed"] == ["a", "b"]


def test_a_click_on_something_that_has_changed_does_nothing_and_says_so():
    app = opened()
    app.session_state["shown"] = "b"
    app.button[0].click().run()
    assert app.session_state["removed"] == []
    assert "Nothing was done" in app.toast[0].value
