import json

import pytest
from PIL import Image

import stepline

STEPS = ["Fit the dowels.", "Glue the café sign.", "Wait 1.5 hours."]
A, B, C = STEPS


def texts(path):
    return [step.text for step in stepline.read_manual(path).steps]


@pytest.mark.parametrize("suffix", ["txt", "md"])
@pytest.mark.parametrize(
    "content",
    [
        f"1. {A}\n2. {B}\n3. {C}\n",
        f"1) {A}\n\n\n2) {B}\n\n3) {C}",
        f"(1) {A}\n(2) {B}\n(3) {C}",
        f"1.{A}\n2.{B}\n3.{C}",
        f"1 {A}\n2 {B}\n3 {C}",
        f"Step 1: {A}\nStep 2: {B}\nSTEP 3 - {C}",
        f"Step 1\n{A}\n\nStep 2\n\n{B}\n\nStep 3\n{C}",
        f"1. {A}\n2.\u00a0{B}\n\x1b[32m3. {C}\x1b[0m",
        f"1. {A}\n2. Glue the cafe\u0301 sign.\n3. {C}",
        f"1. {A}\n2. {B}\n3. {C}\n\nStep 2 takes an hour.\nStep 3 is optional.",
        f"Step one: {A}\nStep two: {B}\nStep Three: {C}",
        f"Ingredients\n2 eggs\n1.5 cups flour\n\nDirections\n{A}\n{B}\n{C}\n\nNotes\nIt keeps.",
        f"# Features\n- Cheap\n\n# Build\n- {A}\n- {B}\n- {C}\n\n# Credits\n- Bob",
        f"- {A}\n- {B}\n- {C}",
        f"• {A}\n• {B}\n• {C}",
        f"\uf0b7\t{A}\n\uf0b7\t{B}\n\uf0b7\t{C}",
        f"o\t{A}\no\t{B}\no\t{C}",
        f"{A}\n{B}\n{C}\n",
        f"Shelf\n\n{A}\n{B}\n{C}\n",
        f"{A}\n\n{B}\n\n{C}\n",
        f"# Shelf\n\nIt takes an hour.\n\n1. {A}\n2. {B}\n3. {C}\n\nWell done, you have finished!",
        "1. Fit the\n   dowels.\n2. Glue the\ncafé sign.\n3. Wait\n1.5 hours.",
        f"Tools:\n\n1. Hammer\n2. Glue\n\nSteps:\n\n1. {A}\n2. {B}\n3. {C}",
        f"You will need:\n- Hammer\n- Glue\n\n1. {A}\n2. {B}\n3. {C}",
        f"1. {A}\n\nWarning:\n\n2. {B}\n3. {C}",
        f"Frame\n\n1. {A}\n2. {B}\n\nFinish\n\n1. {C}",
    ],
)
def test_lists_as_people_type_them(tmp_path, content, suffix):
    path = tmp_path / f"manual.{suffix}"
    path.write_text(content, encoding="utf-8")
    assert texts(path) == STEPS


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_files_as_editors_save_them(tmp_path, encoding, line_end):
    (tmp_path / "a.TXT").write_bytes(line_end.join(STEPS).encode(encoding))
    (tmp_path / "a.json").write_bytes(
        json.dumps({"steps": STEPS}, ensure_ascii=False).encode(encoding)
    )
    assert texts(tmp_path / "a.TXT") == texts(tmp_path / "a.json") == STEPS


@pytest.mark.parametrize(
    ("encoding", "steps"),
    [
        ("cp1251", ["Вставьте шканты в отверстия", "Приклейте заднюю стенку шкафа"]),
        ("cp932", ["ダボを穴に差し込みます", "背板を接着してください"]),
    ],
)
def test_other_windows_code_pages(tmp_path, encoding, steps):
    (tmp_path / "a.txt").write_bytes(f"1. {steps[0]}\n2. {steps[1]}".encode(encoding))
    assert texts(tmp_path / "a.txt") == steps


@pytest.mark.parametrize(
    "content",
    [
        "1. Fit **the** [dowels](x.html). ![alt](<a b.png>)\n   - Gently\n2. Wait.\n\n![](c.png)",
        "# Shelf\n## Step 1\nFit the dowels.\n\n- Gently\n\n![](a%20b.png)\n## Step 2: Wait.\n"
        '<img src="c.png">\n\n## Licence\nMIT',
        "## Fit the dowels\n![](/a%20b.png)\n- Gently\n## Wait.\n![](c.png?raw=true)",
        "## Step 1: Fit the dowels\nGently\n![](<a b.png>)\n## Step 2: Wait.\n![](c.png)\n"
        "## Tips\nRest",
        "![](<a b.png>)\n\n**1.** Fit the dowels. Gently\n\n![](c.png)\n\n**2.** Wait.",
        "|#|Do|See|\n|-|-|-|\n|1|Fit the dowels. Gently|![](<a b.png>)|\n|2|Wait.|![](c.png)|",
        "---\ntitle: Shelf\n---\n## 1. Fit the dowels\nGently\n![][first]\n## 2. Wait.\n![](c.png)"
        "\n\n[first]: a%20b.png",
    ],
)
def test_markdown_steps_keep_their_pictures(tmp_path, content):
    for name in ("a b.png", "c.png"):
        Image.new("RGB", (4, 4)).save(tmp_path / name)
    (tmp_path / "manual.md").write_text(content)
    steps = stepline.read_manual(tmp_path / "manual.md").steps
    assert [(step.text, step.image) for step in steps] == [
        ("Fit the dowels. Gently", tmp_path / "a b.png"),
        ("Wait.", tmp_path / "c.png"),
    ]


@pytest.mark.parametrize(
    ("content", "steps"),
    [
        ("1. Frame\n1.1 Saw\n1.2 Glue\n2. Finish\n2.1 Paint", ["Saw", "Glue", "Paint"]),
        ("1. Heat it to\n180. Then wait.\n2. Bake.", ["Heat it to 180. Then wait.", "Bake."]),
    ],
)
def test_not_every_number_starts_a_step(tmp_path, content, steps):
    (tmp_path / "a.txt").write_text(content)
    assert texts(tmp_path / "a.txt") == steps


@pytest.mark.parametrize(
    ("name", "content", "warning"),
    [
        ("a.md", "- [ ] Unplug\n\nThen\n\n1. Note it\n2. Call", "the list with 'Unplug'"),
        ("a.txt", "Crack the eggs, then whisk them.", "found only one step"),
        ("a.md", "1. Look ![](a b.png)\n2. Wait", "link is not valid Markdown"),
        ("a.json", '{"steps": [{"text": "a", "picture": "a.png"}]}', 'ignored the key "picture"'),
    ],
)
def test_what_may_be_misread_gets_a_warning(tmp_path, caplog, name, content, warning):
    (tmp_path / name).write_text(content)
    stepline.read_manual(tmp_path / name)
    assert warning in caplog.text


def test_a_picture_on_the_web_is_not_fetched(tmp_path, caplog):
    (tmp_path / "manual.md").write_text("1. Look. ![](https://example.invalid/a.png)")
    assert stepline.read_manual(tmp_path / "manual.md").steps[0].image is None
    assert "left out a picture" in caplog.text


def test_a_folder_is_read_in_natural_order_with_captions(tmp_path):
    for name in ("step10.PNG", "Step 9.jpg", "step_1.webp", ".hidden.png"):
        Image.new("RGB", (4, 4)).save(tmp_path / name)
    (tmp_path / "Step 9.txt").write_text("Turn it\nover")
    (tmp_path / "Thumbs.db").write_text("x")
    assert [(step.image.name, step.text) for step in stepline.read_manual(tmp_path).steps] == [
        ("step_1.webp", None),
        ("Step 9.jpg", "Turn it over"),
        ("step10.PNG", None),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"steps": []}', "a.json: the manual has no steps"),
        ('{"steps": [{"text": "a"}, {"txt": "b"}]}', "a.json: step 2 has neither"),
        ('{"steps": [{"text": 5}]}', "a.json: steps #1, text: "),
        ('{"steps": [{"text": "a", "text": "b"}]}', 'a.json: the key "text" stands twice'),
        ('{"steps": [{"image": "gone.png"}]}', r"gone.png: .* exist \(the picture of step 1 in"),
        ('{"steps": [\n{"text": "a"},\n]}', "a.json: this is not valid JSON .* line [23]"),
        ('{"format": "stepline.manual/2", "steps": ["a"]}', "a.json: .* upgrade stepline"),
    ],
)
def test_a_bad_json_manual_is_explained(tmp_path, content, message):
    (tmp_path / "a.json").write_text(content)
    with pytest.raises(stepline.InputError, match=message):
        stepline.read_manual(tmp_path / "a.json")
