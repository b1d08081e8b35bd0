"""The Experiments screen, with real runs that are very short."""

import csv

from playwright.sync_api import expect

expect.set_options(timeout=45_000)


def test_a_comparison_and_a_sweep(lab, open_tab):
    tab = open_tab(lab.url, screen="experiments", seeds=1, steps=0)
    assert "with the mask · no mask" in tab.texts(".waiting")[0]
    tab.press("Start")
    expect(tab.get_by_text("--steps is 0")).to_be_visible()

    tab.get_by_label("Steps").fill("2")
    tab.press("Start")
    expect(tab.locator(".findings td:last-child")).to_have_text(["baseline", "untested"])
    expect(tab.get_by_role("button", name="Run it again")).to_be_visible()
    assert "Held-out%20loss" in tab.locator(".picture img").get_attribute("src")
    assert "compare --vary mask --seeds 1 --steps 2" in tab.texts(".recipe pre")[0]

    tab.press("Scaling law").get_by_label("Seconds").fill("1")
    expect(tab.locator(".picture img")).to_have_count(0)
    tab.press("Start")
    expect(tab.locator(".remarks")).to_contain_text("No law can be fitted")
    [table] = (lab.folder / "sweeps").glob("*.csv")
    runs = list(csv.DictReader(table.read_text().splitlines()))
    expect(tab.locator(".remarks")).to_contain_text(f"there are {len(runs)}")
    assert lab.ask("start_check").status_code == 400

    tab.reload()
    expect(tab.settle().press("Mask").locator(".findings tbody tr")).to_have_count(2)
