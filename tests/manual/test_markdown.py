import pytest

import stepline


@pytest.fixture
def read(tmp_path):
    def read(content):
        (tmp_path / "a.md").write_text(content, encoding="utf-8")
        return [step.text for step in stepline.read_manual(tmp_path / "a.md").steps]

    return read


@pytest.mark.parametrize(
    "text",
    [
        "Hold <Ctrl>+<B> and tap <Del>.",
        "Run ssh <user name>@<host> now.",
        "<Menu> opens the list.",
        "<Esc>",
        "Name it <title> and save <script> there.",
        "Saw a 3*5*20 beam and a 2*6 plank, then a 1*4 slat.",
    ],
)
def test_keys_placeholders_and_sizes_are_kept(read, text):
    content = f"1. {text}\n2. Hit <kbd>Tab</kbd>,<br><b>*then*</b> <!-- or not -->wait."
    assert read(content) == [text, "Hit Tab, then wait."]


def test_a_key_inside_html_is_kept(read):
    assert read("## Step 1\n<p>Tap <Space> once.</p>\n\n## Step 2\nRest.")[0] == "Tap <Space> once."


def test_broken_html_is_text(read):
    assert read("## Step 1\n<div><![odd</div>\n\n## Step 2\nRest.") == ["<![odd", "Rest."]


def test_emphasis_may_nest_to_any_depth(read):
    assert read(f"1. {'_x ' * 1200}{' y_' * 1200}\n2. Rest.") == [
        " ".join("x" * 1200 + "y" * 1200),
        "Rest.",
    ]


@pytest.mark.parametrize("marker", ["> ", "- "])
def test_lists_too_deep_to_read_are_refused(read, marker):
    with pytest.raises(stepline.InputError, match=r"a\.md: .* nested too deeply at line 3"):
        read(f"1. Sit.\n\n{marker * 2000}Stand.\n\n2. Rest.")


@pytest.mark.parametrize(
    "caution",
    [
        "> [!Warning]\n> It is sharp.",
        "> **Warning**\n> It is sharp.",
        "> **Warning:** It is sharp.",
        "**Warning**\nIt is sharp.",
        "!!! Warning\n    It is sharp.",
        ":::Warning\nIt is sharp.\n:::",
        "### Warning\nIt is sharp.",
    ],
)
def test_the_ways_of_writing_a_caution(read, caution):
    assert read(f"## Open it\n\n{caution}\n\n## Shut it\n\n{caution}") == [
        "Open it. Warning: It is sharp.",
        "Shut it. Warning: It is sharp.",
    ]
    assert read(f"- Open it\n\n{caution}\n\n- Shut it\n\n{caution}") == [
        "Open it. Warning: It is sharp.",
        "Shut it. Warning: It is sharp.",
    ]


def test_a_safety_section_that_the_steps_count_on_from_is_steps(read):
    text = "## Safety\n\n1. Cut the power.\n2. Shut the valve.\n\n## Repair\n\n3. Lift the lid.\n"
    assert read(text) == ["Cut the power.", "Shut the valve.", "Lift the lid."]
