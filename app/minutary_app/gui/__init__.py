"""The Qt window. Each of `pages`, `dialogs`, `widgets` and `state` imports only those that follow it."""
