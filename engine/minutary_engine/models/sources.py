"""The models that Minutary downloads, each pinned to a commit and to the SHA-256 of its files."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum


class ModelRole(StrEnum):
    """What a model is used for. The values appear in `minutary models list` and in file names."""

    RECOGNIZER = "words"
    SEGMENTATION = "segmentation"
    EMBEDDER = "voiceprint"
    WHISPER = "whisper"
    WRITER = "minutes"


@dataclass(frozen=True, slots=True)
class ModelSource:
    """Files at a fixed commit of a hub repository.

    A file whose checksum is None is verified against the checksum that the hub states for it at `revision`.
    """

    title: str
    repository: str
    revision: str
    sha256_by_file: Mapping[str, str | None]
    size_megabytes: int


PARAKEET = ModelSource(
    title="Parakeet",
    repository="nvidia/parakeet-tdt-0.6b-v3",
    revision="541d1f99c6b0c3cd0b11a95167540bb8edefd82b",
    sha256_by_file={
        "tokenizer.json": "bd321b096832a3f270bd3b2a88823957920f1a5c5ada71114a26ea729d0cbe91",
        "model.safetensors": "3a2026366188c8c68598edbbff92f8d11590a08e0ae2e6775544e7b07d6a5e11",
    },
    size_megabytes=2510,
)
PYANNOTE_SEGMENTATION = ModelSource(
    title="The segmentation model",
    repository="csukuangfj/sherpa-onnx-pyannote-segmentation-3-0",
    revision="9403a6902bb58e3d5ae8c7e77c3422de279db2e0",
    sha256_by_file={"model.onnx": "220ad67ca923bef2fa91f2390c786097bf305bceb5e261d4af67b38e938e1079"},
    size_megabytes=6,
)
CAMPLUSPLUS = ModelSource(
    title="The voiceprint model",
    repository="csukuangfj/speaker-embedding-models",
    revision="0743f301363dec56491a490f6d6cbc9d67f9a3bf",
    sha256_by_file={
        "3dspeaker_speech_campplus_sv_zh_en_16k-common_advanced.onnx": (
            "aa3cfc16963a10586a9393f5035d6d6b57e98d358b347f80c2a30bf4f00ceba2"
        )
    },
    size_megabytes=28,
)
WHISPER = ModelSource(
    title="Whisper",
    repository="dropbox-dash/faster-whisper-large-v3-turbo",
    revision="0a363e9161cbc7ed1431c9597a8ceaf0c4f78fcf",
    sha256_by_file=dict.fromkeys(
        ["config.json", "preprocessor_config.json", "tokenizer.json", "vocabulary.json", "model.bin"]
    ),
    size_megabytes=1620,
)
SMOLLM3 = ModelSource(
    title="The minutes model",
    repository="HuggingFaceTB/SmolLM3-3B",
    revision="fcdab600285a1a9288ed2b08a38e2499bb9cca79",
    sha256_by_file={
        "config.json": "c72b1031274ff4626e434d0019e88e95a767460135db9ee492eb80652b786af1",
        "tokenizer.json": "7b6a500b662a34eb3f0374db856ba4ad7de4c81040571d78dc0d357238930005",
        "model-00001-of-00002.safetensors": "e5eed4113a925264c33e3cdf76cd9f547c06a207ef2270914a7274a2bf685ffd",
        "model-00002-of-00002.safetensors": "6c3ad90646457295723e4da5ee8afac47006e20407b122df5174693dd8d68a43",
    },
    size_megabytes=6170,
)
SMOLLM2 = ModelSource(
    title="The speech-LLM's language model",
    repository="HuggingFaceTB/SmolLM2-135M-Instruct",
    revision="12fd25f77366fa6b3b4b768ec3050bf629380bac",
    sha256_by_file={
        "config.json": "8eb740e8bbe4cff95ea7b4588d17a2432deb16e8075bc5828ff7ba9be94d982a",
        "tokenizer.json": "9ca9acddb6525a194ec8ac7a87f24fbba7232a9a15ffa1af0c1224fcd888e47c",
        "tokenizer_config.json": "4ec77d44f62efeb38d7e044a1db318f6a939438425312dfa333b8382dbad98df",
        "model.safetensors": "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c",
    },
    size_megabytes=270,
)

SOURCES_BY_ROLE = {
    ModelRole.RECOGNIZER: PARAKEET,
    ModelRole.SEGMENTATION: PYANNOTE_SEGMENTATION,
    ModelRole.EMBEDDER: CAMPLUSPLUS,
    ModelRole.WHISPER: WHISPER,
    ModelRole.WRITER: SMOLLM3,
}
SPEAKER_MODEL_ROLES = (ModelRole.SEGMENTATION, ModelRole.EMBEDDER)
"""The roles in which the built-in voice model stands in for a model that is not installed."""
BUILT_IN_MODEL_PREFIX = "built-in voices"


def find_fallback_roles(model_names: Mapping[str, str]) -> list[ModelRole]:
    """Return the roles in which the built-in voice model stood in, given a transcript's `models`."""
    return [role for role in SPEAKER_MODEL_ROLES if model_names.get(role, "").startswith(BUILT_IN_MODEL_PREFIX)]
