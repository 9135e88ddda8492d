"""What the dashboard is measured against: an empty app, or with ?echo a pad that only echoes."""

import sys
from pathlib import Path

import streamlit as st

st.title("Bare")
if "echo" in st.query_params:
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from pages.components.inputs.canvas import canvas

    st.fragment(lambda: st.html(f'<p class="answer">{hash(canvas("pad"))}</p>'))()
