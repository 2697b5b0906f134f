"""One whole picture from the two fields of an interlaced frame."""

from fractions import Fraction

import av
from av.filter import Graph


def deinterlaced(frame: av.VideoFrame, following: av.VideoFrame | None) -> av.VideoFrame:
    """Deinterlace at the time of the first field. What `following` shares stays sharp."""
    if following is None or _form(following) != _form(frame):
        # bwdif would take a frame alone for a still one, and leave it combed.
        graph = _graph(frame, "estdif", "frame")
        graph.vpush(frame)
        graph.vpush(None)
        return graph.vpull()
    # The filter wants a frame on each side. After a seek there is none before, and a picture must
    # not depend on how it was reached, so the following one stands in for it.
    graph = _graph(frame, "bwdif", "send_frame")
    for pushed in (following, frame, following):
        graph.vpush(pushed)
    graph.vpull()
    return graph.vpull()


def _graph(frame: av.VideoFrame, name: str, mode: str) -> Graph:
    graph = Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base=str(frame.time_base or Fraction(1, 1000)),
        colorspace=str(int(frame.colorspace)),
        range=str(int(frame.color_range)),
    )
    graph.link_nodes(source, graph.add(name, mode=mode), graph.add("buffersink")).configure()
    return graph


def _form(frame: av.VideoFrame) -> tuple[int, int, str]:
    return frame.width, frame.height, frame.format.name
