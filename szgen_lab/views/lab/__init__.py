"""The interactive lab. `bench` holds its state and needs no widgets; `app` and the `*_panel` modules draw it."""
