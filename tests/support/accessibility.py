"""Checking a page with axe-core, in light and in dark."""

from axe_playwright_python.sync_playwright import Axe


def serious_findings(page):
    """Each broken rule of serious or critical impact, with the elements that break it."""
    findings = []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        findings += [
            (scheme, rule["id"], [node["target"] for node in rule["nodes"]])
            for rule in Axe().run(page).response["violations"]
            if rule["impact"] in ("serious", "critical")
        ]
    return findings
