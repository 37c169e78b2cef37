"""Window-modal dialogs. Each is shown with `open()`, and deletes itself when it closes."""
