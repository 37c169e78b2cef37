"""The user's preferences. The window and the command line read the same file."""

import json
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from minutary_app.files import get_data_directory, save_file
from minutary_engine.errors import MinutaryError
from minutary_engine.hints import Script


class EngineName(StrEnum):
    FAST = "fast"
    JOINT = "joint"  # The speech-LLM.


_ALLOWED_VALUES: dict[str, list[str]] = {"engine": list(EngineName), "script": list(Script)}


@dataclass(frozen=True, slots=True)
class Settings:
    """The field names are the keys of `settings.json`. An empty string selects the default."""

    library: str = ""  # The library's directory.
    models: str = ""  # A directory of models that is searched before the hub.
    engine: str = EngineName.FAST.value
    joint_model: str = ""  # A directory written by `minutary-train export`.
    language: str = ""  # The meetings' language code; detected by default.
    script: str = Script.SIMPLIFIED.value  # The script for Chinese.
    verbatim: bool = False  # Whether to show filler words.
    microphone: str = ""  # The input device to record.
    computer_sound: str = ""  # The output device to record.
    playback: str = ""  # The output device to play on.
    theme: str = ""  # "light" or "dark".
    interface: str = ""  # The window's language code.
    template: str = ""  # The path of a DOCX template.
    llm_address: str = ""  # The URL of an OpenAI-compatible server; none is used by default.
    llm_model: str = ""
    llm_key: str = field(default="", repr=False)  # The API key of that server.
    auto_minutes: bool = True  # Whether the window drafts and updates minutes unasked, once the model is installed.

    @staticmethod
    def load() -> Settings:
        """Read the settings file. Missing keys get their defaults, and unknown keys are ignored."""
        path = get_settings_path()
        defaults = asdict(Settings())
        try:
            stored_values = json.loads(path.read_bytes())
            values = {name: stored_values.get(name, default) for name, default in defaults.items()}
        except FileNotFoundError, NotADirectoryError:
            return Settings()
        except (OSError, ValueError, AttributeError) as error:
            raise MinutaryError(f"{path} is not a JSON object in UTF-8; correct or delete it.") from error
        for name, value in values.items():
            has_wrong_type = type(value) is not type(defaults[name])
            if has_wrong_type or (name in _ALLOWED_VALUES and value not in _ALLOWED_VALUES[name]):
                raise MinutaryError(f"The value of {name} in {path} is not one that it can have.")
        return Settings(**values)

    def save(self) -> None:
        content = json.dumps(asdict(self), ensure_ascii=False, indent=1).encode()
        save_file(get_settings_path(), content, overwrite=True, mode=0o600)  # It may hold an API key.

    @property
    def home(self) -> Path:
        """The library's directory."""
        return Path(self.library or get_settings_path().parent)


def get_settings_path() -> Path:
    return get_data_directory() / "settings.json"
