"""The writer's own checks, with a model whose replies are scripted and may be false."""

import random

import pytest

from minutary_engine.summarization.items import ItemKind, TimeSpan
from minutary_engine.summarization.language_model import CachedLanguageModel, Reply
from minutary_engine.summarization.writer import detect_language, write_minutes
from support.transcripts import make_transcript


class ScriptedModel:
    """Answers a prompt by the first key that its instruction contains. The default answer is no text, or "Yes"."""

    model_name = "scripted"
    batch_size = 2

    def __init__(self, replies=(), probabilities=()):
        self.replies = dict(replies)
        self.probabilities = {"small talk": 0, "abandoned": 0} | dict(probabilities)
        self.prompts = []

    def generate_replies(self, prompts):
        replies = [self._find_answer(prompt, self.replies, "") for prompt in prompts]
        return [reply if isinstance(reply, Reply) else Reply(reply) for reply in replies]

    def estimate_yes_probabilities(self, prompts):
        return [self._find_answer(prompt, self.probabilities, 1) for prompt in prompts]

    def _find_answer(self, prompt, answers, default):
        self.prompts.append(prompt)
        instruction = prompt.user_text.rpartition("\n\n")[2]
        answer = next((answer for key, answer in answers.items() if key in instruction), default)
        return answer(prompt) if callable(answer) else answer


def write_items(lines, model, kind):
    return [item for item in write_minutes(make_transcript(*lines, interval_seconds=7), model) if item.kind == kind]


ROOF_LINES = [("Tom", "The roof quote from Brandt is forty two thousand."), ("Maria", "Their gutters leaked badly.")]


def test_document_has_summary_then_titled_topic_with_evidence():
    replies = {
        "this excerpt": "1. **Brandt** quoted 42,000 for the roof.\n2. The gutters leaked.",
        "section heading": 'Subject: "roof quote".',
        "whole meeting": "The roof quote was reviewed.",
    }
    items = write_minutes(make_transcript(*ROOF_LINES), ScriptedModel(replies))
    assert [(item.kind, item.text) for item in items] == [
        (ItemKind.SUMMARY, "The roof quote was reviewed."),
        (ItemKind.TOPIC, "Roof quote"),
        (ItemKind.POINT, "Brandt quoted 42,000 for the roof."),
        (ItemKind.POINT, "The gutters leaked."),
    ]
    assert [item.evidence for item in items[2:]] == [(TimeSpan(0, 6),), (TimeSpan(10, 16),)]


@pytest.mark.parametrize(
    "reply",
    [
        "Brandt quoted 24,000 for the roof.",
        "Okafor quoted 42,000 for the roof.",
        "Maria reported the roof quote from Brandt.",
        "The roof quote from Brandt was sent to Tom.",
        "The cafeteria needs another dishwasher.",
        "The roof quote from Brandt was rejected.",
        Reply("The roof quote from Brandt is 42.", is_truncated=True),
    ],
)
def test_false_or_truncated_point_is_dropped(reply):
    model = ScriptedModel({"this excerpt": reply}, {"was rejected": 0.3})
    assert write_items(ROOF_LINES, model, ItemKind.POINT) == []


def restate_task(prompt):
    return f"{prompt.reply_prefix} send the contract."


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([("Tom Weller", "I'll send the contract by Friday.")], [("Tom Weller", "Friday")]),
        ([("Tom Weller", "Hi."), ("Ann", "Tom, can you send the contract?"), ("Bo", "Yes.")], [("Tom Weller", "")]),
        ([("Ann", "Can you send the contract tomorrow?"), ("Bo", "Sure.")], [("Bo", "tomorrow")]),
        ([("Ann", "Thanks Bo, can you send the contract?"), ("Bo", "Interesting.")], [("", "")]),
        ([("Ann", "Somebody needs to send the contract."), ("Bo", "Yes.")], [("", "")]),
        ([("Ann", "Can you send the contract?"), ("Bo", "No, I have no copy.")], []),
        ([("Ann", "I will ask whether we must send the contract.")], [("Ann", "")]),
        ([("Ann", "Maybe I'll send the contract.")], []),
        ([("Ann", "I will not send the contract.")], []),
        ([("Ann", "I sent the contract yesterday.")], []),
    ],
)
def test_owner_and_deadline_come_from_the_transcript(lines, expected):
    actions = write_items(lines, ScriptedModel({"Record": restate_task}), ItemKind.ACTION)
    assert [(action.owner, action.due) for action in actions] == expected


def test_action_with_an_owner_who_was_not_stated_is_dropped():
    lines = [("Ann", "Somebody needs to send the contract."), ("Bo", "Interesting.")]
    assert write_items(lines, ScriptedModel({"Record": "Bo will send the contract."}), ItemKind.ACTION) == []


def test_repeated_action_keeps_its_owner():
    lines = [("Ann", "I'll send the contract."), ("Bo", "Good, somebody needs to send the contract.")]
    [action] = write_items(lines, ScriptedModel({"Record": restate_task}), ItemKind.ACTION)
    assert action.owner == "Ann"


@pytest.mark.parametrize(("verb", "expected_count"), [("show", 1), ("write", 0)])
def test_owner_of_a_long_sentence_gets_only_the_spoken_task(verb, expected_count):
    text = (
        "The plan has to come from the designers in writing, because I need to show the budget plan to the management."
    )
    model = ScriptedModel({"Record": f"Ann will {verb} the budget plan."})
    assert len(write_items([("Ann", f"As I said, {text}")], model, ItemKind.ACTION)) == expected_count


def test_reversed_decision_appears_as_it_ended():
    lines = [
        ("Ann", "We'll go with Brandt for the roof."),
        *[("Bo", f"The membership figures for region {number} are falling again this quarter.") for number in range(9)],
        ("Bo", "Brandt is bankrupt."),
        ("Ann", "Scrap that, we'll go with Okafor for the roof."),
    ]
    replies = {"with Brandt": "It was decided to hire Brandt for the roof.", "with Okafor": "Okafor gets the roof job."}
    probabilities = {"abandoned": 1, "hire Brandt": lambda prompt: "Scrap" not in prompt.user_text}
    decisions = write_items(lines, ScriptedModel(replies, probabilities), ItemKind.DECISION)
    assert [decision.text for decision in decisions] == ["Okafor gets the roof job."]


def test_correction_sends_only_the_prompts_of_its_passage():
    generator = random.Random(0)
    vocabulary = "budget roof gutter invoice lease tenant boiler survey parking fence garden ladder".split()
    lines = [(f"Speaker {index % 3}", " ".join(generator.sample(vocabulary, 9)) + ".") for index in range(500)]
    store = {}
    model = ScriptedModel()
    write_minutes(make_transcript(*lines), CachedLanguageModel(model, store))
    assert sum("this excerpt" in prompt.user_text for prompt in model.prompts) >= 7
    lines[250] = (lines[250][0], f"Yellow {lines[250][1]}")
    model.prompts.clear()
    write_minutes(make_transcript(*lines), CachedLanguageModel(model, store))
    assert model.prompts
    assert all("Yellow" in prompt.user_text for prompt in model.prompts)


@pytest.mark.parametrize(
    ("text", "language", "reply", "expected_due"),
    [
        ("Ich schicke die Anmeldung bis Freitag an die Messe.", "de", "Ann wird die Anmeldung schicken.", "Freitag"),
        ("我会在三月十五日之前修复严重的问题。", "zh", "Ann将在3月15日之前修复严重的问题。", "三月十五日"),
    ],
)
def test_other_language_is_detected_and_has_its_own_cues(text, language, reply, expected_due):
    transcript = make_transcript(("Ann", text), language=None)
    assert detect_language(transcript) == language
    [action] = write_minutes(transcript, ScriptedModel({"Record": reply}))
    assert (action.text, action.owner, action.due) == (reply, "Ann", expected_due)


def test_language_without_cues_has_the_model_quote_its_outcomes():
    text = "Nous avons décidé de louer le petit bureau."
    model = ScriptedModel({"word for word": text, "Record": "Il est décidé de louer le bureau."})
    [decision] = write_minutes(make_transcript(("Ann", text), language="fr"), model)
    assert (decision.kind, decision.text) == (ItemKind.DECISION, "Il est décidé de louer le bureau.")


def test_transcript_without_content_sends_no_prompt():
    model = ScriptedModel()
    assert write_minutes(make_transcript(("Ann", "Okay."), ("Bo", "Mm-hmm.")), model) == []
    assert model.prompts == []
