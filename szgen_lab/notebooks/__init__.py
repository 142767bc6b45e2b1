"""Runs the shipped notebooks: in JupyterLab for `szgen lab`, and through Papermill for `szgen demo`."""
