"""An inline message with an optional button."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from minutary_app.gui.state.notification import Notification, NotificationAction
from minutary_app.gui.theme import Style
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import (
    change_style,
    create_button,
    create_icon_button,
    create_label,
    set_button_text,
)
from minutary_app.gui.widgets.layouts import create_row

TRANSIENT_DURATION_MS = 5000


class Banner(QFrame):
    """Hidden while its text is empty."""

    def __init__(self, *, closable: bool = True) -> None:
        super().__init__()
        self.label = create_label()
        self.action_button = create_button(_("Retry"), self._trigger_action)
        self._action: NotificationAction | None = None
        self._hide_timer = QTimer(self, singleShot=True, interval=TRANSIENT_DURATION_MS)
        self._hide_timer.timeout.connect(self.hide)
        layout = create_row(self.label, self.action_button, parent=self, margins=(12, 6, 6, 6))
        layout.setStretchFactor(self.label, 1)
        if closable:
            layout.addWidget(create_icon_button(_("Close"), self.hide, "close"))
        self.hide()

    def show_message(self, text: str, action: NotificationAction | None = None) -> None:
        self.show_notification(Notification(text, action))

    def show_error(self, text: str, action: NotificationAction | None = None) -> None:
        self.show_notification(Notification(text, action, is_error=True))

    def show_notification(self, notification: Notification) -> None:
        change_style(self, Style.ERROR_BANNER if notification.is_error else Style.INFO_BANNER)
        self.label.setText(notification.text)
        self._action = notification.action
        if self._action:
            set_button_text(self.action_button, self._action.text)
            self.action_button.setAccessibleName(self._action.text)
        self.action_button.setVisible(self._action is not None)
        self.setVisible(bool(notification.text))
        if notification.is_transient:
            self._hide_timer.start()
        else:
            self._hide_timer.stop()

    def _trigger_action(self) -> None:
        self.hide()
        if self._action:
            self._action.callback()
