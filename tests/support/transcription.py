"""Runs an engine on samples in memory, and reads the words of the result."""


def transcribe_samples(engine, samples, **options):
    with engine.start(**options) as session:
        session.feed(samples)
        return session.finish()


def get_normalized_words(transcript):
    return [word.normalized_text for segment in transcript.segments for word in segment.words]


def get_transcript_text(transcript):
    return " ".join(segment.text for segment in transcript.segments)
