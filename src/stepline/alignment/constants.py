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
# A skimmed video would have to be decoded again for that, and makes do with this share.
ENOUGH_SKIMMED_SHARE = 0.55
# It is then sampled only in the task, and this share of its length on either side.
TASK_MARGIN_SHARE = 0.15
# One that is expected to hold this many cycles gets no first look, which would assume one take.
MIN_SHIFT_CYCLES = 2
# Rows that a caller gives are pooled into at most this many bins, unless the manual is very long.
MAX_ROW_BINS = 900
# A cut of the first strength stays an edge when bins are merged, and one of the second is counted.
KEPT_CUT_STRENGTH, CLEAR_CUT_STRENGTH = 0.5, 1.0

# With examples, a step gets this many times the frames. It then looks more reliably like theirs.
EXAMPLE_DENSITY = 2
# Of one shift or folder, at most this many cycles become examples. More add little.
MAX_EXAMPLE_CYCLES = 6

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
# A passage that names more labels than this is a list of contents, and places none.
MAX_NAMED_STEPS = 2
# Text on the screen counts by its meaning only if it spells out most steps with this cosine.
MIN_CAPTION_COSINE = 0.8
# More of it is read only if a first few frames name a step, or hold one's text with this cosine.
MIN_PROBED_COSINE = 0.75

# ---- Finding cycles
# The finder sees a cycle that is as long as the example's in this many bins.
CYCLE_BINS = 64
# Without an example, it first sees the whole video in at most this many.
FIRST_LOOK_BINS = 192
# A cycle with fewer bins than this cannot be made out reliably, and the finder looks closer.
BRIEF_CYCLE_BINS = 26
# It reads this many bins at once, of which those at either end only give context.
CHUNK_BINS, CHUNK_MARGIN_BINS = 448, 80
# Bins are pooled up to this many at a time. More would average whole cycles away.
MAX_POOLED_BINS = 6
# What changes over more bins than this is the person or the place, and not the step.
SLOW_CHANGE_BINS = 20
# The finder's outputs for neighbouring bins say much the same, so each counts for only this much.
PHASE_WEIGHT = 0.15
# What a break inside a cycle costs, and a cycle that the video cuts off.
BREAK_NATS, CUT_OFF_NATS = 1.5, 2.0
# It looks closer if this share of the time that is spent on cycles is in brief ones.
MAX_BRIEF_SHARE = 0.4
# A video is sampled again for that at most this often, and never for steps shorter than this.
MAX_RESAMPLINGS, LEAST_STEP_SECONDS = 3, 1.5
# Two cycles in a row count as one, unless the model too expects this many new starts in them.
# That is with examples, and without. It seldom expects any in a single take.
MIN_NEW_CYCLES = (0.01, 0.1)
# It is asked only if cycles fill this share of their stretch.
MIN_CHECKED_SHARE = 0.7
# They are then only the scenes of one take, unless this share of the steps is found in one of them.
MIN_CYCLE_SHARE = 0.2
# Two are one if they have under this share of the steps in common, and the second lies no further
# back in the manual than this share. That is not asked if the last share is found in both.
MAX_SHARED_STEPS_SHARE, SAME_PLACE, WHOLE_CYCLE_SHARE = 0.45, 0.05, 0.75
# A cycle at the video's edge may be cut off if it has under this share of its neighbour's length.
CUT_OFF_SHARE = 0.75
# One is other work if the cues agree with its steps under this share of what they do in the best.
# That counts only where those reach these z-scores, with examples and without.
MIN_AGREEMENT_SHARE, CLEAR_AGREEMENTS = 0.33, (1.0, 1.3)
# A cycle is halved if the model finds in each half this share of the steps that it finds in all.
MIN_HALF_SHARE = 0.8
# A gap holds a cycle if it has the first share of the usual one's length, the second of its
# agreement and found steps, and the last of all steps. These are low, because a cycle that is lost
# goes unnoticed, whereas other work that is taken for one goes to review.
MIN_MISSED_LENGTH, MIN_MISSED_SHARE, MIN_MISSED_FOUND = 0.6, 0.4, 0.33
# A cycle grows into a gap by up to this share of its length, if this much more of a step is found.
MAX_GROWTH_SHARE, MIN_GROWTH_GAIN = 0.3, 0.25
# It stops where the picture changes by less than this share of what it does in the cycle.
MAX_STILL_SHARE = 0.4
# Fewer cycles are read too quickly for progress to be worth showing.
MANY_CYCLES = 10
# A single cycle is left to the model to find, unless it fills less than this share of the video.
LEAST_TASK_SHARE = 0.3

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
# So many of a shift's cycles are asked whether the manual is right. One in favour is enough.
MATCHED_CYCLES = 3
# Other work around the task is cut off if it is this probable. The rest is read again as if it
# held the whole task, so a wrong cut costs more than a missed one.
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

# ---- Whether a step was done. Between the limits for done and skipped, it is in doubt.
# It is done above these probabilities: if the examples show it, and if not.
MIN_DONE_PROBABILITIES = (0.98, 0.93)
# A span of the usual length must also have this confidence, or the step's time is in doubt.
MIN_TIMED_CONFIDENCE = 0.7
# One that they show is skipped under this share of the clarity, the mean probability of the spans.
MAX_SKIPPED_PER_CLARITY = 0.8
# Under this clarity, that accuses too many wrongly, and the probability must be under the next.
MIN_CLARITY, MAX_UNCLEAR_PROBABILITY = 0.68, 0.1
# Any other is skipped if the model calls it absent, and its probability is under this.
MAX_UNSEEN_PROBABILITY = 0.3
# In one cycle, the judge takes away at most this many of the steps that the model placed.
MAX_OVERRULED_STEPS = 3
