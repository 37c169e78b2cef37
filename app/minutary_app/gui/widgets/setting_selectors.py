"""Combo boxes for settings."""

from collections.abc import Mapping

from PySide6.QtCore import QLocale, QObject
from PySide6.QtWidgets import QComboBox

from minutary_app.gui.state.context import AppContext
from minutary_app.gui.translation import _
from minutary_app.gui.widgets.controls import create_combo_box, set_combo_box_items
from minutary_app.jobs.definitions import ListDevicesJob
from minutary_app.settings import EngineName
from minutary_engine.hints import LANGUAGES

NO_DEVICE = "none"  # The setting of an input that is not recorded.
QT_LANGUAGE_CODES = {"jw": "jv", "no": "nb"}  # Where they differ from Whisper's.


def get_language_options() -> dict[str, str]:
    """Return display names by language code, sorted by name, after the empty code for automatic detection."""
    names_by_code = {}
    for code in LANGUAGES:
        language = QLocale.codeToLanguage(QT_LANGUAGE_CODES.get(code, code))
        names_by_code[code] = QLocale.languageToString(language)
    sorted_codes = sorted(names_by_code, key=names_by_code.__getitem__)
    return {"": _("Detect automatically")} | {code: names_by_code[code] for code in sorted_codes}


def get_engine_options() -> dict[str, str]:
    return {EngineName.FAST.value: _("Fast"), EngineName.JOINT.value: _("Speech-LLM (slower)")}


def create_setting_combo_box(context: AppContext, setting_name: str, texts_by_value: Mapping[str, str]) -> QComboBox:
    """Return a combo box that stores the user's choice at once. `create_form` gives it its accessible name."""
    combo_box = create_combo_box("", texts_by_value, str(getattr(context.settings, setting_name)))
    combo_box.activated.connect(lambda: context.update_settings(**{setting_name: combo_box.currentData()}))
    return combo_box


class DeviceSelectors(QObject):
    """A combo box for each audio device setting in `labels_by_setting`."""

    def __init__(self, parent: QObject, context: AppContext, labels_by_setting: Mapping[str, str]) -> None:
        super().__init__(parent)
        self._context = context
        self.combo_boxes_by_setting: dict[str, QComboBox] = {}
        for setting_name, label in labels_by_setting.items():
            combo_box = create_setting_combo_box(context, setting_name, {})
            combo_box.setAccessibleName(label)
            self.combo_boxes_by_setting[setting_name] = combo_box
        self._show_devices({})

    def rescan_devices(self) -> None:
        """List the devices in a worker process, because audio libraries can hang or crash."""
        self._context.start_job(self, ListDevicesJob(), on_result=self._show_devices)

    def _show_devices(self, device_names_by_setting: dict[str, list[str]]) -> None:
        for setting_name, combo_box in self.combo_boxes_by_setting.items():
            selected_name = getattr(self._context.settings, setting_name)
            options = {"": _("The system's default")}
            for device_name in device_names_by_setting.get(setting_name, ()):
                options[device_name] = device_name
            options.setdefault(selected_name, selected_name)  # The device may be unplugged.
            if setting_name != "playback":
                options[NO_DEVICE] = _("Do not record")
            set_combo_box_items(combo_box, options, selected_name)
