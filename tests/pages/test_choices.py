import pytest
from streamlit.testing.v1 import AppTest


def script():
    import streamlit as st

    from pages.components.state import address
    from pages.components.state.choices import kept, kept_tabs

    address.synchronise()
    if kept_tabs("a.view", ["One", "Two"])[0].open:
        kept(st.number_input, "Unit", "a.unit", 0, min_value=0, max_value=9)
        kept(st.selectbox, "Class", "a.class", "x", options=["x", "7", "null"])
        kept(st.multiselect, "Runs", "a.runs", [], options=["p", "q"])
    st.button("Other", on_click=address.choose, args=["a.view", "Two"])
    st.button("First", on_click=address.choose, args=["a.view", "One"])


def opened(query):
    app = AppTest.from_function(script, default_timeout=60)
    app.query_params.update(query)
    assert not app.run().exception
    return app


def shown(app):
    return app.number_input[0].value, app.selectbox[0].value, app.multiselect[0].value


def test_choices_outlast_a_change_of_tab_and_a_reload():
    app = opened({})
    app.number_input[0].set_value(4).run()
    app.selectbox[0].set_value("7").run()
    app.multiselect[0].set_value(["q"]).run()
    assert not app.button[0].click().run().number_input
    assert shown(app.button[1].click().run()) == (4, "7", ["q"])
    assert shown(opened(app.query_params)) == (4, "7", ["q"])


@pytest.mark.parametrize("text", ["99", "true", "NaN", '{"a": [1]}', "[[", '["z"]'])
def test_a_choice_in_a_link_that_does_not_fit_shows_as_the_default(text):
    app = opened(dict.fromkeys(("a.view", "a.unit", "a.class", "a.runs"), text))
    assert shown(app) == (0, "x", [])
