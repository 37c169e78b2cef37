import logging
import sys
import threading

import pytest

from minutary_app import logs


@pytest.fixture
def logger(monkeypatch):
    """A logger after `configure_logging`, whose global changes are undone afterwards."""
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(threading, "excepthook", threading.excepthook)
    for name in logs.LOGGER_NAMES:
        for attribute in ("handlers", "level", "propagate"):
            monkeypatch.setattr(logging.getLogger(name), attribute, getattr(logging.getLogger(name), attribute))
    monkeypatch.setattr(logs, "MAX_LOG_BYTES", 5000)
    logs.configure_logging()
    return logging.getLogger("minutary_app.test")


def test_log_has_traceback_without_exception_messages(logger, capsys):
    secret = "".join(reversed("regrem"))  # The source line is in the traceback, so it must not spell the word.
    try:
        try:
            {}[secret]
        except KeyError as error:
            raise ValueError(secret) from error
    except ValueError:
        sys.excepthook(*sys.exc_info())
    log_text = logs.get_log_path().read_text(encoding="utf-8")
    assert "in test_log_has_traceback_without_exception_messages" in log_text
    assert "builtins.KeyError" in log_text
    assert "builtins.ValueError" in log_text
    assert secret not in log_text
    assert secret in capsys.readouterr().err


def test_log_rotates(logger):
    for index in range(1000):
        logger.info("Record %d", index)
    paths = list(logs.get_log_path().parent.iterdir())
    assert len(paths) == logs.ROTATED_FILE_COUNT + 1
    assert max(path.stat().st_size for path in paths) <= 5100
    assert "Record 999" in logs.get_log_path().read_text(encoding="utf-8")


def test_unwritable_log_is_ignored(logger, capsys):
    logs.get_log_path().mkdir(parents=True)
    logger.error("A record")
    assert capsys.readouterr().err == ""


def test_log_of_transcription_has_no_words_or_title(run_minutary, simulated_meeting, tmp_path):
    recording = simulated_meeting.save(tmp_path / "takeover.wav")
    (tmp_path / "layoffs.wav").write_text("not audio")
    process = run_minutary("transcribe", recording, tmp_path / "layoffs.wav")
    log_text = logs.get_log_path().read_text(encoding="utf-8")
    assert "budget" in process.stdout
    assert "Transcribing 1 track(s)" in log_text
    assert "AudioError" in log_text
    assert [word for word in ("budget", "workshop", "takeover", "layoffs") if word in log_text] == []
