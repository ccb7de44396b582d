"""The sizes past which input is refused. `docs/install.md` states them for users."""

MAX_FRAME_PIXELS = 8192 * 8192
MAX_FACES = 16
MAX_JOBS = 512
MAX_MODEL_BYTES = 256 * 2**20  # unpacked; also bounds a neutral profile
MAX_LABEL_ROWS = 2_000_000
MAX_OUTPUTS = 256  # AUs and taught gestures in one model
MAX_NAME_LENGTH = 100  # of an output
MAX_TRIGGERS = 64
MAX_TRIGGER_LENGTH = 1_000  # characters
MAX_OTHER_SECONDS = 300  # of a lesson's counter-examples: in spans, and again in further videos
MAX_SMOOTH_MS = 5_000
MAX_LAG_MS = 60_000
MAX_POINTER_GAIN = 20
MIN_FOV = 2  # degrees; less is a mistake for radians
MAX_FOV = 170
