import numpy as np

from minutary_engine.audio import SAMPLE_RATE
from minutary_engine.backends.cascade.streaming import LiveCaptioner
from minutary_engine.hints import NO_HINTS
from minutary_engine.transcript import Transcript
from support.speech import SimulatedMeeting


def test_captioner_finalizes_each_word_once(builtin_engine, simulated_meeting):
    captioner = LiveCaptioner(builtin_engine.load(), 1, NO_HINTS, None)
    samples = np.pad(simulated_meeting.samples[: 17 * SAMPLE_RATE], (0, 3 * SAMPLE_RATE))
    final_segments = []
    for block in np.array_split(samples, 22):
        captioner.feed(block[None])
        final_segments += captioner.read()[0]
    fourth_turn_start = simulated_meeting.reference[3]["start_time"] - 0.2
    transcript = Transcript(tuple(segment for segment in final_segments if segment.start < fourth_turn_start), 20)
    first_three_turns = SimulatedMeeting(samples, simulated_meeting.reference[:3])
    assert first_three_turns.score_transcript(transcript).error_percent < 8
