import pytest

from stepline.static import inline_text
from tests.support.accessibility import serious_findings

pytestmark = pytest.mark.browser


def test_every_status_colour_is_readable_on_every_background(browser):
    samples = "".join(
        f'<p style="background: var(--{ground}); --status: var(--{colour}); color: var(--status)">'
        f'{colour} on {ground} <span class="badge">in a badge</span></p>'
        for ground in ("page", "card", "current")
        for colour in ("found", "uncertain", "absent", "danger", "accent", "muted")
    )
    styles = inline_text("theme.css") + inline_text("controls.css")
    with browser.new_page() as page:
        page.set_content(f'<html lang="en"><title>Colours</title><style>{styles}</style>{samples}')
        assert serious_findings(page) == []
