"""Times as a player shows them."""


def format_clock(seconds: float) -> str:
    """`1:23.4`, or `1:02:03.4` from an hour on."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    lead = f"{hours}:{minutes:02d}" if hours else str(minutes)
    return f"{lead}:{tenths / 10:04.1f}"
