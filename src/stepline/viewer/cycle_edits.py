"""The page's requests to move, split, join, add or remove a cycle."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from stepline.errors import InputError
from stepline.timeline import Timeline
from stepline.timeline.checks import checked_number
from stepline.timeline.cycle_edits import move_cycle

_MIN_CYCLE_SECONDS = 0.1


class EditCycle(BaseModel):
    """`seconds` is the playhead. Splitting and adding go by that alone, and not by the cycle."""

    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")

    do: Literal[
        "start cycle", "end cycle", "split cycle", "join cycle", "add cycle", "remove cycle"
    ]
    seconds: float = Field(ge=0)

    def apply(self, timeline: Timeline, number: int) -> Timeline:
        times = [(cycle.start, cycle.end) for cycle in timeline.cycles]
        index = checked_number(number, len(times), "cycle") - 1
        (start, end), now = times[index], min(self.seconds, timeline.video.duration)
        holder = next((cycle for cycle in times if cycle[0] <= now < cycle[1]), None)
        if self.do == "start cycle":
            return move_cycle(timeline, number, now, end)
        if self.do == "end cycle":
            return move_cycle(timeline, number, start, now)
        if self.do == "remove cycle":
            del times[index]
        elif self.do == "join cycle":
            if number == len(times):
                raise InputError(
                    f"cycle {number}", "this is the last one, so there is none to join"
                )
            times[index : index + 2] = [(start, times[index + 1][1])]
        elif self.do == "split cycle":
            if holder is None or min(now - holder[0], holder[1] - now) < _MIN_CYCLE_SECONDS:
                raise InputError("the playhead", "put it inside a cycle first")
            times = [
                *(cycle for cycle in times if cycle != holder),
                (holder[0], now),
                (now, holder[1]),
            ]
        else:
            if holder is not None:
                raise InputError("the playhead", "put it where the new cycle starts, between two")
            following = [first for first, _ in times if first > now]
            times.append((now, min(now + end - start, timeline.video.duration, *following)))
        return timeline.with_cycles(times)
