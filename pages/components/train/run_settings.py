"""The settings that the chosen run was trained with. The sidebar holds the next run's."""

from html import escape

import streamlit as st

from engine.runs.run import Run
from engine.training.config import RunConfig

from ..state import address
from ..state.clicks import action_button

ALWAYS = ("dataset", "layers", "learning_rate", "batch_size", "epochs", "l2", "optimizer")
PICTURED = (
    "preset",
    "inputs",
    "shift",
    "rotate",
    "scale",
    "elastic",
    "flip",
    "erase",
    "pen_styles",
)
"""They say nothing of a run on rows."""


def run_settings(run: Run) -> None:
    """The main ones and any that are not the default; bold where the sidebar differs."""
    config = run.config
    differing = config.differences(address.settings())
    cells = []
    names = dict.fromkeys([*ALWAYS, *config.differences(RunConfig()), *differing])
    for name in [name for name in names if run.record.dataset.has_images or name not in PICTURED]:
        title = RunConfig.model_fields[name].title or name.replace("_", " ").capitalize()
        value = escape(str(getattr(config, name)).removesuffix("()") or "none")
        shown = f"<b>{value}</b>" if name in differing else value
        cells.append(f"<div><small>{title}</small>{shown}</div>")
    with st.container(horizontal=True, vertical_alignment="center"):
        note = "The sidebar differs in those in bold." if differing else "The sidebar has the same."
        st.markdown(f"**This run's settings.** {note}", width="content")
        if differing and action_button("Copy them to the sidebar", run.id, type="tertiary"):
            address.set_settings(config)
            st.rerun()
    st.html(f'<div class="figures">{"".join(cells)}</div>')
