import json
import sys

import pytest

from minutary_app.settings import Settings, get_settings_path
from minutary_engine.errors import MinutaryError

RELEASED_KEYS = (
    "library models engine joint_model language script verbatim microphone computer_sound playback theme interface "
    "template llm_address llm_model"
).split()


@pytest.fixture
def settings_path():
    Settings().save()
    return get_settings_path()


def test_save_writes_released_keys(settings_path):
    assert list(json.loads(settings_path.read_bytes())) == [*RELEASED_KEYS, "llm_key", "auto_minutes"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX permissions")
def test_save_hides_api_key_from_other_accounts(settings_path):
    assert settings_path.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_load_accepts_editor_encoding_and_unknown_key(settings_path, encoding):
    settings_path.write_text('{"language": "de",\r\n"from a later version": 1}', encoding)
    assert Settings.load() == Settings(language="de")


@pytest.mark.parametrize(("key", "value"), [("verbatim", "no"), ("engine", "slow"), ("script", ["simplified"])])
def test_load_names_key_with_invalid_value(settings_path, key, value):
    settings_path.write_text(json.dumps({key: value}))
    with pytest.raises(MinutaryError, match=f"value of {key}"):
        Settings.load()
