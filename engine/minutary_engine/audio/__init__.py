"""Audio as the engine takes it: mono float32 samples at `SAMPLE_RATE`, analyzed at two frame rates."""

SAMPLE_RATE = 16_000
MAX_RECORDING_SECONDS = 24 * 3600

# A mel frame is the 10 ms hop of the spectrogram, the levels and the voice activity.
MEL_FRAME_SAMPLES = 160
MEL_FRAME_SECONDS = MEL_FRAME_SAMPLES / SAMPLE_RATE

# An encoder frame is the 80 ms step of Parakeet's encoder and of the heads on it.
MEL_FRAMES_PER_ENCODER_FRAME = 8
ENCODER_FRAME_SAMPLES = MEL_FRAMES_PER_ENCODER_FRAME * MEL_FRAME_SAMPLES
ENCODER_FRAME_SECONDS = 0.08
