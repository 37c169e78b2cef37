"""A recipe is a TOML file with the model's configuration, the corpora to simulate, and the training stages."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

from minutary_engine.backends.speech_llm.config import CASCADE_ENCODER, ModelConfig, StrictConfig, read_config_file
from minutary_engine.errors import MinutaryError
from minutary_training.simulation.turns import TurnStyle

RECIPES_DIRECTORY = Path(__file__).with_name("recipes")


class SimulatedCorpusConfig(StrictConfig):
    """A corpus that is simulated, unless the command line supplies one of the same name."""

    style: TurnStyle
    hours: PositiveFloat
    meeting_seconds: PositiveFloat = Field(90, alias="seconds")
    speaker_counts: list[PositiveInt] = Field([2, 3, 4], min_length=1, alias="people")


class StageConfig(StrictConfig):
    name: str = Field(pattern=r"^[\w-]+$")
    corpora: list[str] = Field(min_length=1)
    trainable_groups: list[Literal["encoder", "projectors", "lora", "tracker"]] = Field(min_length=1, alias="trains")
    """The other parameters are frozen. "tracker" is the cascade's built-in speaker embedder."""
    step_count: PositiveInt = Field(alias="steps")
    """For the tracker, the number of epochs."""
    learning_rate: PositiveFloat = Field(alias="rate")
    projector_learning_rate: PositiveFloat | None = Field(None, alias="new_rate")
    """None means `learning_rate`."""
    warmup_fraction: float = Field(0.01, ge=0, le=1, alias="warmup")
    tokens_per_step: PositiveInt = Field(6000, alias="tokens")
    """In each process."""
    loss_weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = Field((1, 1, 1), alias="weights")
    """Of text, time and speaker tokens."""
    uses_registration: bool = Field(False, alias="registration")
    """Whether the steps rotate through No-, Match- and Over-Regist. Otherwise all are No-Regist."""
    cues_only: bool = Field(False, alias="skims")
    """Whether to skip the LLM, and train only the layers that read a draft's cues."""
    local_speaker_indices: bool = Field(False, alias="local")
    """Whether speakers are numbered within each clip, instead of by their order of arrival in the recording."""

    @property
    def tunes_embedder(self) -> bool:
        return "tracker" in self.trainable_groups

    def compute_warmup_steps(self, total_steps: int) -> int:
        return max(round(self.warmup_fraction * total_steps), 1)


class Recipe(StrictConfig):
    model: ModelConfig
    simulated_corpora: dict[str, SimulatedCorpusConfig] = Field({}, alias="staged")
    stages: list[StageConfig] = Field(min_length=1)
    qlora: bool = False
    """Whether the frozen LLM is quantized to 4 bits on CUDA."""
    seed: int = Field(0, ge=0)

    @property
    def corpus_names(self) -> set[str]:
        return {name for stage in self.stages for name in stage.corpora}

    def override_size(self, hours: float | None, step_count: int | None) -> Recipe:
        """Return a copy with `hours` in each simulated corpus and `step_count` in each stage, unless they are None."""
        corpora = {
            name: corpus.model_copy(update={"hours": hours or corpus.hours})
            for name, corpus in self.simulated_corpora.items()
        }
        stages = [stage.model_copy(update={"step_count": step_count or stage.step_count}) for stage in self.stages]
        return self.model_copy(update={"simulated_corpora": corpora, "stages": stages})


def read_recipe(name_or_path: str) -> Recipe:
    """Read and validate a TOML file, or the shipped recipe of that name."""
    path = Path(name_or_path) if name_or_path.endswith(".toml") else RECIPES_DIRECTORY / f"{name_or_path}.toml"
    recipe = read_config_file(Recipe, path, tomllib.loads)
    for stage_number, stage in enumerate(recipe.stages, 1):
        if error := _find_stage_error(stage, recipe):
            raise MinutaryError(f"{path}, field stages.{stage_number}.{error}.")
    return recipe


def _find_stage_error(stage: StageConfig, recipe: Recipe) -> str | None:
    """Return the key of the first field that conflicts with the rest of the recipe, followed by the reason."""
    if [other.name for other in recipe.stages].count(stage.name) > 1:
        return "name: another stage has the same name"
    if "encoder" in stage.trainable_groups and recipe.model.encoder == CASCADE_ENCODER:
        return f'trains: "encoder" cannot be trained while model.encoder is "{CASCADE_ENCODER}"'
    if stage.cues_only and not (recipe.model.uses_draft and stage.trainable_groups == ["projectors"]):
        return 'skims: requires model.draft = true and trains = ["projectors"]'
    if stage.tunes_embedder and len(stage.trainable_groups) > 1:
        return 'trains: "tracker" must be the only entry'
    return None
