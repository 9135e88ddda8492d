"""Glassnet's entry point: `streamlit run dashboard.py`."""

from pages.components import navigation

navigation.main()
