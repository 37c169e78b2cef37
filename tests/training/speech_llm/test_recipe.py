import pytest

from minutary_engine.errors import MinutaryError
from minutary_training.speech_llm.recipe import RECIPES_DIRECTORY, read_recipe


@pytest.mark.parametrize(
    ("valid_text", "invalid_text", "expected_location"),
    [
        ("rank = 8", "rank = 0", r"model\.rank"),
        ("rank = 8", "lora_rank = 8", r"model\.lora_rank"),
        ("steps = 400", "stepz = 400", r"stages\.1\.steps"),
        ("[staged]", "[staged", "line 14"),
        ('"projectors", "lora"', '"encoder"', r"stages\.2\.trains"),
    ],
)
def test_invalid_recipe_error_names_line_or_field(tmp_path, valid_text, invalid_text, expected_location):
    recipe_text = (RECIPES_DIRECTORY / "joint.toml").read_text()
    (tmp_path / "invalid.toml").write_text(recipe_text.replace(valid_text, invalid_text, 1))
    with pytest.raises(MinutaryError, match=expected_location):
        read_recipe(str(tmp_path / "invalid.toml"))


def test_override_size_changes_only_given_values():
    recipe = read_recipe("joint")
    shorter = recipe.override_size(None, 3)
    assert {stage.step_count for stage in shorter.stages} == {3}
    assert shorter.simulated_corpora == recipe.simulated_corpora
    smaller = recipe.override_size(0.1, None)
    assert {corpus.hours for corpus in smaller.simulated_corpora.values()} == {0.1}
    assert smaller.stages == recipe.stages
