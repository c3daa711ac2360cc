"""From scripts to a site: jupytext, then papermill, then Jupyter Book. Nothing here knows the science."""
