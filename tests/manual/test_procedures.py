"""The same ordinary manuals as text, as Markdown, and typed into Word line by line."""

import docx
import pytest

import stepline

STEPS = ["Drain the tank.", "Lift the filter out.", "Rinse the mesh.", "Refill the tank."]
A, B, C, D = STEPS
HOT = "The water is hot."
NUMBERED = f"1. {A}\n2. {B}\n3. {C}\n4. {D}"


@pytest.fixture(params=["txt", "md", "docx"])
def read(request, tmp_path):
    def read(content):
        path = tmp_path / f"manual.{request.param}"
        if request.param == "docx":
            document = docx.Document()
            for line in content.split("\n"):
                if level := len(line) - len(line.lstrip("#")):
                    document.add_heading(line.lstrip("# "), level)
                else:
                    document.add_paragraph(line)
            document.save(path)
        else:
            path.write_text(content, encoding="utf-8")
        return [step.text for step in stepline.read_manual(path).steps]

    return read


@pytest.mark.parametrize(
    ("content", "caution"),
    [
        (f"{A}\n{B}\nCaution:\n{HOT}\n{C}\n{D}", f"Caution: {HOT}"),
        (f"{A}\n{B}\nWARNING\n{HOT}\n{C}\n{D}", f"WARNING: {HOT}"),
        (f"{A}\n{B}\nNote: {HOT}\n{C}\n{D}", f"Note: {HOT}"),
        (f"{A}\n{B}\nDANGER {HOT}\n{C}\n{D}", f"DANGER {HOT}"),
        (f"{A}\n{B}\n\u26a0 {HOT}\n{C}\n{D}", f"\u26a0 {HOT}"),
        (f"{A}\n{B}\nSafety:\n{HOT}\n{C}\n{D}", f"Safety: {HOT}"),
        (f"{A}\n{B}\nNotes:\n{HOT}\n\n{C}\n{D}", f"Notes: {HOT}"),
        (f"{A}\n\n{B}\n\nCaution:\n\n{HOT}\n\n{C}\n\n{D}", f"Caution: {HOT}"),
        (f"{A}\n\n{B}\n\nWarnings:\n\n{HOT}\n\n{C}\n\n{D}", f"Warnings: {HOT}"),
        (f"{A}\n{B}\n\nCaution:\n{HOT}\nGo slowly.\n\n{C}\n{D}", f"Caution: {HOT} Go slowly."),
        (f"{A}\n{B}\n\nCaution:\n- {HOT}\n- Go slowly.\n\n{C}\n{D}", f"Caution: {HOT} Go slowly."),
        (f"- {A}\n- {B}\n\nCaution:\n{HOT}\n\n- {C}\n- {D}", f"Caution: {HOT}"),
        (f"- {A}\n- {B}\n- Tip: {HOT}\n- {C}\n- {D}", f"Tip: {HOT}"),
        (f"- {A}\n- {B}\n\n# Warning\n{HOT}\n\n- {C}\n- {D}", f"Warning: {HOT}"),
        (f"- {A}\n- {B}\n\n# Safety\n{HOT}\n\n- {C}\n- {D}", f"Safety. {HOT}"),
        (f"1. {A}\n2. {B}\n\nCaution:\n- {HOT}\n\n3. {C}\n4. {D}", f"Caution: {HOT}"),
        (f"1. {A}\n2. {B}\n\nCaution:\n{HOT}\n\n1. {C}\n2. {D}", f"Caution: {HOT}"),
        (f"1. {A}\n2. {B}\n\n# Warning: hot\n\n3. {C}\n4. {D}", "Warning: hot"),
        (f"1. {A}\n2. {B}\n\nWarnings:\n1. Hot\n2. Wet\n\n3. {C}\n4. {D}", "Warnings: Hot. Wet"),
        (f"{A}\n{B}\nNotes:\n{HOT}\n{C}\n{D}", f"Notes: {HOT}"),
        (f"Step 1: {A}\nStep 2: {B}\nTip:\n{HOT}\nStep 3: {C}\nStep 4: {D}", f"Tip: {HOT}"),
    ],
)
def test_a_caution_stays_with_its_step_and_the_steps_go_on(read, caplog, content, caution):
    assert read(content) == [A, f"{B} {caution}", C, D]
    assert not caplog.text


@pytest.mark.parametrize(
    "word",
    ["Achtung", "Warnung", "Avertissement", "Precaución", "Uwaga", "ВНИМАНИЕ", "注意", "주의"],
)
def test_cautions_in_other_languages(read, word):
    assert read(f"{A}\n{B}\n{word}:\n{HOT}\n{C}") == [A, f"{B} {word}: {HOT}", C]


@pytest.mark.parametrize("marker", ["{}. ", "- ", ""])
def test_a_caution_before_the_first_step_or_after_the_last(read, marker):
    steps = "\n".join(marker.format(number) + text for number, text in enumerate(STEPS, 1))
    content = f"Pump care\n\nWarning:\n{HOT}\n\n{steps}\n\nCaution:\nDo not overfill."
    assert read(content) == [f"{A} Warning: {HOT}", B, C, f"{D} Caution: Do not overfill."]


def test_steps_that_only_start_like_cautions(read):
    steps = ["Note the level.", "Tip the tank over.", "Notice how it drains."]
    assert read("\n".join(steps)) == steps


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (f"Tools:\n1. Bucket\n2. Soft brush\n\n{NUMBERED}", "the section 'Tools'"),
        (f"Tools:\n1. Bucket\n2. Soft brush\n{NUMBERED}", "the section 'Tools'"),
        (f"Tools:\n1) Bucket\n2) Soft brush\n\n{NUMBERED}", "the section 'Tools'"),
        (f"Tools:\n1. Bucket\n\n{NUMBERED}", "the section 'Tools'"),
        (f"Tools:\n1. A bucket.\n2. A brush.\n\n{NUMBERED}", "the section 'Tools'"),
        (f"Parts:\n1. Mesh\n2. Seal\n\nTools:\n1. Rag\n2. Brush\n\n{NUMBERED}", "'Parts', the"),
        (f"Tools:\n- Bucket\n- Brush\n\n- {A}\n- {B}\n- {C}\n- {D}", "the section 'Tools'"),
        (f"Tools:\n- Bucket\n- Brush\n\n{A}\n{B}\n{C}\n{D}", "the section 'Tools'"),
        (f"Tools:\nBucket\nBrush\n{A}\n{B}\n{C}\n{D}", "the section 'Tools'"),
        (f"Tools: bucket, brush\n\n{NUMBERED}", "the text 'Tools: bucket, brush'"),
        (f"Keep at hand:\n1. Bucket\n2. Brush\n\n{NUMBERED}", "the section 'Keep at hand'"),
        (f"Инструменты:\n1. Ведро\n2. Щётка\n\n{NUMBERED}", "the section 'Инструменты'"),
        (f"# Hardware\n1. M4 bolts\n2. Two seals\n\n# Job\n{NUMBERED}", "the section 'Hardware'"),
        (f"# Safety\n1. Wear gloves.\n2. Work dry.\n\n# Job\n{NUMBERED}", "the section 'Safety'"),
        (f"Safety:\n1. Wear gloves.\n2. Work dry.\n\n{NUMBERED}", "the section 'Safety'"),
        (f"Safety:\nWear gloves.\n\n{NUMBERED}", "the section 'Safety'"),
        (f"Safety:\nWear gloves.\n\n{A}\n{B}\n{C}\n{D}", "the section 'Safety'"),
        (f"Warning:\n1. Wear gloves.\n2. Work dry.\n\nSteps:\n{NUMBERED}", "the caution 'Warning"),
        (f"{NUMBERED}\n\n# Troubleshooting\n1. Check the seal.", "the section 'Troubleshooting'"),
        (f"{NUMBERED}\n\n# Tips\n1. Use rain water.\n2. Dry the mesh.", "the section 'Tips'"),
        (f"It takes an hour.\n\n{NUMBERED}\n\nAll done.", "'It takes an hour.', the text 'All"),
    ],
)
def test_what_is_left_out_is_named_and_takes_no_steps_along(read, caplog, content, named):
    assert read(content) == STEPS
    [message] = caplog.messages
    assert "left out" in message
    assert named in message


@pytest.mark.parametrize("heading", ["Hardware", "Equipment", "Parts", "Materials", "Tools"])
@pytest.mark.parametrize("markers", [("1.", "2."), ("-", "-")])
def test_instructions_are_steps_whatever_their_heading(read, caplog, heading, markers):
    one, two = markers
    content = f"# {heading}\n{one} {A}\n{two} {B}\n\n# Finish\n{one} {C}\n{two} {D}"
    assert read(content) == STEPS
    assert not caplog.text


@pytest.mark.parametrize("number", ["{}. ", ""])
@pytest.mark.parametrize(
    "titles",
    [("Hardware", "Pump", "Hose"), ("Pump", "Parts", "Hose"), ("Pump", "Hose", "Hardware")],
)
def test_a_heading_that_is_a_step_may_have_any_name(read, number, titles):
    pairs = list(zip(titles, STEPS, strict=False))
    sections = [f"## {number.format(n)}{title}\n{text}" for n, (title, text) in enumerate(pairs, 1)]
    assert read("\n\n".join(["# Pond", *sections])) == [f"{title}. {text}" for title, text in pairs]


def test_a_numbered_heading_over_tools_is_no_step(read):
    content = f"## 1. Tools\n- Bucket\n\n## 2. Tank\n{A}\n\n## 3. Safety\n{B}\n\n## 4. Mesh\n{C}"
    assert read(content) == [f"Tank. {A}", f"Safety. {B}", f"Mesh. {C}"]
    assert read(f"## 1. Safety\n{A}\n\n## 2. Mesh\n{C}") == [f"Safety. {A}", f"Mesh. {C}"]


@pytest.mark.parametrize(
    "markers",
    [
        ("   1.", "   2."),
        ("  1.", "  2."),
        ("\t1.", "\t2."),
        ("1)", "2)"),
        ("   a.", "   b."),
        ("a)", "b)"),
        ("   (a)", "   (b)"),
        ("   i.", "   ii."),
        ("   A.", "   B."),
        ("   а)", "   б)"),
        ("{}.1", "{}.2"),
        ("   {}.1.", "   {}.2."),
        ("{}a.", "{}b."),
        ("   -", "   -"),
        ("-", "-"),
    ],
)
def test_sub_steps_belong_to_their_step(read, caplog, markers):
    def with_sub_steps(number, text):
        first, second = (marker.format(number) for marker in markers)
        return f"{number}. {text}\n{first} Open the tap\n{second} Wait"

    content = f"{with_sub_steps(1, A)}\n2. {B}\n{with_sub_steps(3, C)}"
    assert read(content) == [f"{A} Open the tap. Wait", B, f"{C} Open the tap. Wait"]
    assert not caplog.text


@pytest.mark.parametrize(
    ("content", "steps"),
    [
        (f"1. {A}\n   a. Stop\n      i. Wait\n   b. Go\n2. {B}", [f"{A} Stop. Wait. Go", B]),
        (f"1. {A}\n1.1 Stop\n1.1.1 Wait\n1.2 Go\n2. {B}", [f"{A} Stop. Wait. Go", B]),
        (f"Step 1: {A}\n1. Stop\nStep 2: {B}\n1. Wait\n2. Go", [f"{A} Stop", f"{B} Wait. Go"]),
        (f"1. {A}\n2a. {B}\n2b. {C}\n3. {D}", [A, f"{B} {C}", D]),
        (f"1. Scope\nAll pumps.\n\n2. Work\n2.1 {A}\n2.2 {B}", [A, B]),
        ("1. Tank leeren\n1.1 Hahn auf\n2. Sieb spülen", ["Tank leeren. Hahn auf", "Sieb spülen"]),
        (f"1.0 Tank\n1.1 {A}\n1.2 {B}\n2.0 Mesh\n2.1 {C}", [A, B, C]),
        (f"1. {A}\n 2. {B}\n3. {C}", [A, B, C]),
        (f" 9. {A}\n10. {B}\n11. {C}", [A, B, C]),
        (f"1. {A}\n1. {B}\n1. {C}", [A, B, C]),
    ],
)
def test_outlines(read, content, steps):
    assert read(content) == steps


@pytest.mark.parametrize("label", ["{}. ", "{:04}) ", "{} ", "Step {}: ", "{}\t"])
@pytest.mark.parametrize("numbers", [(10, 20, 50, 100), (100, 200, 300, 400), (5, 10, 15, 40)])
def test_steps_numbered_with_gaps(read, label, numbers):
    steps = [text.rstrip(".") for text in STEPS]
    lines = [label.format(number) + text for number, text in zip(numbers, steps, strict=True)]
    assert read("\n".join(lines)) == steps


@pytest.mark.parametrize(
    "content",
    [
        f"1. {A} 2. {B} 3. {C} 4. {D}",
        f"1) {A} 2) {B}\n3) {C} 4) {D}",
        f"(1) {A} (2) {B} (3) {C} (4) {D}",
        f"Step 1: {A} Step 2: {B} Step 3: {C} Step 4: {D}",
        f"Do it like this: 1. {A} 2. {B} 3. {C} 4. {D}",
        f"1.{A}2.{B}3.{C}4.{D}",
        f"①{A}②{B}③{C}④{D}",
    ],
)
def test_steps_run_together_in_a_paragraph(read, content):
    assert read(content) == STEPS


@pytest.mark.parametrize(
    "steps",
    [
        ["Do as in fig. 2. Then rest.", "Set the dial to 3. Then wait."],
        ["Count the seals. 2. is the spare.", "Fit bolt (3) and nut (4) here."],
    ],
)
def test_a_number_inside_a_step_starts_no_other(read, steps):
    assert read(f"(1) {steps[0]}\n(2) {steps[1]}") == steps
    assert read(f"1. {steps[0]}\n2. {steps[1]}") == steps
