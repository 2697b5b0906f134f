"""The aligner's settings. Beside the code stand only sizes, input scales and numerical guards.

Those that shape the model's inputs are part of the model: after a change it must be trained again.
"""

# ---- The time bins that the model sees
BINS_PER_STEP = 10
# A short manual gets this many all the same, and so does any video with speech.
FEW_BINS = 128
# For a long manual, the bins for each step fall to keep near this total, but not under this least.
MANY_BINS, LEAST_BINS_PER_STEP = 600, 5
# A video is sampled again if the task got less than this share of the frames that it should have.
ENOUGH_FRAMES_SHARE = 0.75
# Rows that a caller gives are pooled into at most this many bins, unless the manual is very long.
MAX_ROW_BINS = 900
# A cut of the first strength stays an edge when bins are merged, and one of the second is counted.
KEPT_CUT_STRENGTH, CLEAR_CUT_STRENGTH = 0.5, 1.0

# ---- Cues
# Unit vectors that differ by less than this differ by rounding, which must not be amplified.
NOISE_FLOOR = 0.01
# Whitening does not amplify directions with less variance than this, for each row.
VARIANCE_FLOOR = 0.01
# A step's scale has this share of its variance, and the rest from all steps. One that matches
# nothing then stays flat.
STEP_VARIANCE_SHARE = 0.3
# Two words begin to match at the first cosine, and are the same word at the second.
WORD_COSINES = (0.3, 0.9)
# A step's words are gathered from this far on either side of a bin.
WORD_REACH_SECONDS = (4.0, 9.0)
# A passage that names more steps than this is a list of contents, and places none.
MAX_NAMED_STEPS = 2
# Text on the screen counts by its meaning only if it spells out most steps with this cosine.
MIN_CAPTION_COSINE = 0.8

# ---- Decoding
# The most bins x bins for each segment x steps. Only this limits the length of a span.
SEGMENT_BUDGET, LEAST_LONGEST_SEGMENT_BINS = 8_000_000, 32
# A step is absent if its probability of being shown is under this share of the usual step's.
# Any higher, and most such calls are wrong on the tuning videos of unseen recipes.
MIN_RELATIVE_PRESENCE = 0.6
# Above this, a span is likely enough to be parted from its neighbour, and a step to be under way.
LIKELY = 0.5
# The manual is called wrong if it is right with no more than this probability.
MIN_MATCH_PROBABILITY = 0.05
# Other work around the task, or a further cycle, is cut off if it is this probable. The rest is
# read again as if it held the whole task, so a wrong cut costs more than a missed one.
SURE_ENOUGH_TO_CUT = 0.7
# That is done at most this often.
CLOSER_LOOKS = 2
# A cue is named as placing a step if it is this many standard deviations higher in its span.
MIN_SUPPORT = 0.5
# A span that no cue supports may be likely, but its step does not count as found.
MAX_CONFIDENCE_BY_ORDER = 0.49
# A pin is suggested if it would settle at least this share of a step.
MIN_PIN_GAIN = 0.05
# The validation mIoU that is assumed of a trained run whose history is missing.
UNKNOWN_SKILL = 0.6
