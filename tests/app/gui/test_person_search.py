import random

from minutary_app.gui.dialogs.speaker_matches import offer_person_search
from support.erasure_tokens import build_voice_sample, generate_token
from support.gui import click_button, get_notification_text


def test_offer_includes_everyone_not_yet_looked_for(window, library, monkeypatch):
    searched_names = []
    result_callbacks = []

    def record_job(_owner, job, on_result, **_callbacks):
        searched_names.append(job.name)
        result_callbacks.append(on_result)
        return window.queue_runner.worker

    monkeypatch.setattr(window.context, "start_job", record_job)
    rng = random.Random(0)
    for name in ("Ann", "Bo"):
        sample = build_voice_sample(rng, generate_token(rng), generate_token(rng))
        library.people.enroll_person(name, [sample], consent=True)
        offer_person_search(window, window.context, name)
    assert get_notification_text(window) == "Ann, Bo are enrolled."
    click_button(window, "Look for them in past meetings")
    for _ in range(2):
        result_callbacks.pop()([])
    assert searched_names == ["Ann", "Bo"]
    offer_person_search(window, window.context, "Bo")
    assert get_notification_text(window) == "Bo is enrolled."
