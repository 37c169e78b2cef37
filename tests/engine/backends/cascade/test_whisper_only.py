from minutary_engine.config import EngineConfig
from minutary_engine.models.catalog import ModelCatalog
from minutary_engine.pipeline import Engine


def test_whisper_only_engine_transcribes_without_parakeet(
    get_whisper_model_directory, voice_files, simulated_meeting, tmp_path, refused_downloads
):
    empty_cache = tmp_path / "cache"
    catalog = ModelCatalog(get_whisper_model_directory("tiny"), empty_cache)
    transcript = Engine(catalog, EngineConfig(recognizer="whisper")).transcribe(voice_files["meeting"])
    assert refused_downloads == []
    assert not empty_cache.exists()
    assert transcript.models["words"] == "whisper"
    assert transcript.language == "en"
    assert len(transcript.speakers) == 3
    assert simulated_meeting.score_transcript(transcript).error_percent < 6
