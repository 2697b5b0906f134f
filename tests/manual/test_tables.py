import docx
import pytest

import stepline

STEPS = ["Level the base", "Bolt the posts on"]
PROCEDURE = [["Nr", "What to do"], ["1", STEPS[0]], ["2", STEPS[1]]]


@pytest.fixture(params=["md", "docx"])
def read(request, tmp_path):
    def read(*tables):
        path = tmp_path / f"a.{request.param}"
        if request.param == "md":
            ruled = [[header, ["-"] * len(header), *rows, []] for header, *rows in tables]
            lines = [f"|{'|'.join(row)}|" if row else "" for table in ruled for row in table]
            path.write_text("\n".join(lines), encoding="utf-8")
        else:
            document = docx.Document()
            for rows in tables:
                table = document.add_table(0, len(rows[0]))
                for row in rows:
                    for cell, text in zip(table.add_row().cells, row, strict=True):
                        cell.text = text
                document.add_paragraph()
            document.save(path)
        return [step.text for step in stepline.read_manual(path).steps]

    return read


@pytest.mark.parametrize(
    "parts",
    [
        [["Qty", "Name"], ["1", "Base"], ["2", "Post"]],
        [["Kpl", "Osa"], ["6", "Pultti"], ["12", "Mutteri"]],
        [["Item", "Part", "Qty"], ["1", "Base", "1"], ["2", "Post", "4"]],
        [["Thing", "Price"], ["10 mm bolt", "3"], ["Base", "9"]],
    ],
)
def test_a_table_of_parts_adds_no_steps_and_is_named(read, caplog, parts):
    assert read(parts, PROCEDURE) == read(PROCEDURE, parts) == STEPS
    assert len(caplog.messages) == 2
    assert all("left out the table" in message for message in caplog.messages)


@pytest.mark.parametrize("numbers", [("10", "30"), ("1.1", "1.2"), ("Step 1", "Step 2")])
def test_rows_may_be_numbered_in_any_way(read, numbers):
    assert read([["Nr", "Work"], *map(list, zip(numbers, STEPS, strict=True))]) == STEPS


def test_steps_may_go_on_in_another_table(read, caplog):
    assert read(PROCEDURE[:2], [PROCEDURE[0], PROCEDURE[2]]) == STEPS
    assert not caplog.text


def test_a_caution_in_a_row_stays_with_its_step(read):
    rows = [*PROCEDURE, ["", "Caution: they are heavy"]]
    assert read(rows) == [STEPS[0], f"{STEPS[1]}. Caution: they are heavy"]


def test_a_listed_part_is_its_name_with_its_quantity_and_size(tmp_path):
    (path := tmp_path / "a.md").write_text(
        "# Parts\n\n|Part ID|Description|Qty|Price|Notes|\n|-|-|-|-|-|\n"
        "|P1|Spacer|8|0.20|7.5 mm long|\n|P2|Glue|1|3.00|It holds the posts in their holes.|\n\n"
        f"# Steps\n\n1. {STEPS[0]}\n2. {STEPS[1]}\n"
    )
    assert stepline.read_manual(path).parts == ("Spacer (8, 7.5 mm long)", "Glue (1)")
