import pytest

from minutary_app.minutes.mentions import find_mentions, replace_mentions


@pytest.mark.parametrize(
    ("text", "old_names", "new_names", "expected"),
    [
        ("Speaker 1 told speaker 12.", ["Speaker 1", "Speaker 12"], ["Ann", "Speaker 12"], "Ann told speaker 12."),
        ("Ann's and Anna's", ["Ann"], [r"B\1o"], r"B\1o's and Anna's"),
        ("Ann asked Ann Lee.", ["Ann", "Ann Lee"], ["Ann Lee", "Ann"], "Ann Lee asked Ann."),
        ("Sprecher 2 ruft Sprecher 1 an.", ["Speaker 1", "Speaker 2"], ["Speaker 1", "Bo"], "Bo ruft Sprecher 1 an."),
        ("由发言人2和Bo通知张伟", ["Speaker 2", "Bo", "张伟"], ["李娜", "Cy", "王芳"], "由李娜和Cy通知王芳"),
        ("A decision by Bo.", ["A", "Bo", "Bo"], ["Ann", "Cy", "Bo"], "A decision by Bo."),
        ("Speaker 2 of another version", ["Speaker 2"], ["Bo"], "Speaker 2 of another version"),
    ],
)
def test_mentions_follow_renaming(text, old_names, new_names, expected):
    mentions = find_mentions(text, dict(enumerate(old_names)))
    assert replace_mentions(text, {spelling: new_names[index] for spelling, index in mentions.items()}) == expected
