"""The guide in Markdown, with its pictures in a folder beside it."""

import os
import re
from urllib.parse import quote

from stepline.export.formats.target import Target
from stepline.export.guide.content import GuideStep, make_guide


def write_markdown(target: Target) -> None:
    guide = make_guide(target.timeline, target.video, target.notes)
    folder = f"{target.path.stem}-pictures"
    blocks = [f"# {_escaped(guide.title)}"]
    blocks += [f"**{guide.warning}**"] * bool(guide.warning)
    for heading, names in guide.supplies.items():
        blocks += [f"## {heading}", "\n".join(f"- {_escaped(name)}" for name in names)]
    blocks += [block for step in guide.steps for block in _step_blocks(step, folder)]
    target.write(target.path, "\n\n".join(blocks) + "\n")
    for step in guide.steps:
        for picture in step.pictures:
            name = picture.file_name(step.source.number)
            target.write(target.path.parent / folder / name, picture.jpeg)


def _step_blocks(step: GuideStep, folder: str) -> list[str]:
    blocks = [f"## {_escaped(step.new_section)}"] * bool(step.new_section)
    blocks += [f"{'#' * step.level} {_escaped(step.heading)}"]
    blocks += [_escaped(step.words.body)] * bool(step.words.body)
    blocks += [f"> {_escaped(caution)}" for caution in step.words.cautions]
    for picture in step.pictures:
        link = quote(os.fsencode(f"{folder}/{picture.file_name(step.source.number)}"))
        blocks.append(f"![{_escaped(step.description(picture))}]({link})")
    return [*blocks, f"**{step.when}**" if step.is_unchecked else f"*{step.when}*"]


def _escaped(text: str) -> str:
    """`text` escaped so that Markdown reads none of it as markup or HTML."""
    text = re.sub(r"[\\`*_\[\]<>&#|~$]|^[-+=]", r"\\\g<0>", text)
    return re.sub(r"^(\d+)([.)])", r"\1\\\2", text)
