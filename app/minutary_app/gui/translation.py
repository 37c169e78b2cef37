"""Translation of the user interface. Each translation is a gettext file, `CODE.po`, in the assets directory."""

from PySide6.QtCore import QCoreApplication, QLibraryInfo, QLocale, QTranslator

from minutary_assets import ASSETS_DIRECTORY

UI_LANGUAGE_NAMES = {"en": "English", "zh_CN": "简体中文"}
_translations: dict[str, str] = {}
_qt_translators: list[QTranslator] = []


def _(text: str) -> str:
    return _translations.get(text, text)


def set_ui_language(language_code: str) -> None:
    """Set the language of widgets that are created afterwards. An empty `language_code` selects the system's."""
    locale = QLocale(language_code) if language_code else QLocale.system()
    QLocale.setDefault(locale)
    _translations.clear()
    while _qt_translators:
        QCoreApplication.removeTranslator(_qt_translators.pop())
    catalog_path = ASSETS_DIRECTORY / f"{locale.name()}.po"
    if not catalog_path.exists():
        return
    import polib  # Not needed for English.

    for entry in polib.pofile(catalog_path).translated_entries():
        _translations[entry.msgid] = entry.msgstr
    _install_qt_translator(locale)


def _install_qt_translator(locale: QLocale) -> None:
    """Translate Qt's own standard buttons and file dialogs."""
    translator = QTranslator(QCoreApplication.instance())
    directory = QLibraryInfo.path(QLibraryInfo.LibraryPath.TranslationsPath)
    if translator.load(locale, "qtbase", "_", directory):
        QCoreApplication.installTranslator(translator)
        _qt_translators.append(translator)
