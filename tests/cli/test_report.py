"""Tests the HTML reports in headless Chromium and Firefox."""

import base64
import random
import re
from pathlib import Path

import browsers
import pytest
from conftest import ROOT, as_json, espalier, read_rows, run, write_rows
from generated_project import Project
from selenium.webdriver import ActionChains, Keys
from spaces import SPACE

HTML_INJECTION = "</script><img src=x onerror=\"document.title='ran'\">&amp;$0"
RULE_ROW_SELECTOR = "tbody tr:has(a[id^=list])"


@pytest.fixture(scope="module")
def chromium():
    with browsers.start_chromium() as driver:
        driver.set_window_size(1300, 900)
        yield driver


@pytest.fixture(scope="module")
def firefox():
    with browsers.start_firefox() as driver:
        yield driver


@pytest.fixture
def browser(chromium):
    return chromium


@pytest.fixture(params=["chromium", "firefox"])
def each_browser(request):
    return request.getfixturevalue(request.param)


def open_page(browser, *command):
    espalier(*command, "-o", "page.html")
    browser.get(Path("page.html").resolve().as_uri())
    assert not browser.get_log("browser")
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    return browser.execute_script("return document.body.innerText")


def get_visible_texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility()).map(e => e.innerText)",
        selector,
    )


def press_keys(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()
    return browser.switch_to.active_element


def test_the_estimates_come_first_and_the_sections_are_in_order(browser, model):
    text = open_page(browser, "report", model, "--space", SPACE)
    sections = [
        "Estimated against measured",
        "Headroom",
        "What each option costs",
        "Fit to gate on",
        "The measurements",
        "What a stricter cutoff costs",
        "Verdicts on unseen rows",
        "Options that matter",
        "Presets",
        "debug is off",
        "Rules",
        "Tree",
    ]
    assert sorted(sections, key=text.index) == sections
    assert len(get_visible_texts(browser, "svg .limit")) == 1 and len(get_visible_texts(browser, "svg ellipse")) == 300
    assert re.findall(r"^(debug|lto|threads)\t(.*)\t(.*)\t$", text, re.M)[:3] == [
        ("debug", "off to on", "+40"),
        ("threads", "1 to 16", "+15"),
        ("lto", "off to on", "+10"),
    ]


def test_an_option_that_multiplies_the_metric_has_its_cost_in_the_metrics_unit(browser, synthetic_table):
    rows = [
        {**row, "static": static, "size (B)": 70_001.37 * (60 + int(row["cost"])) * (1 + 9 * static)}
        for row in read_rows(synthetic_table)
        for static in (0, 1)
    ]
    espalier("train", write_rows("t.csv", rows), "--ignore=cost", "--accept=size (B) <= p33.3", "-o", "m.espl")
    text = open_page(browser, "report", "m.espl")
    expected_cost = 0.9 * sum(row["size (B)"] for row in rows[1::2]) / len(rows[1::2]) / 1e6
    assert float(re.search(r"static\toff to on\t\+(\S+) MB", text)[1]) == pytest.approx(expected_cost, rel=0.15)
    labels = browser.execute_script("return [...document.querySelectorAll('h2, svg text')].map(e => e.textContent)")
    assert labels and not [label for label in labels if re.search(r"[\d.]{6}", label)]


def test_a_product_has_its_headroom_and_its_own_costs(browser):
    project, rng = Project(12), random.Random(0)
    product = project.sample_configuration(rng, 0.5)
    table = project.write_builds(
        "b", [product, *(project.sample_configuration(rng, rng.uniform(0.2, 0.8)) for _ in range(50))], True
    )
    flags = [
        "--config-column=config",
        "--parts=flash=parts",
        f"--accept=flash <= {project.compute_size(product) + 700}",
    ]
    espalier("train", table, *flags, "-o", "m.espl")
    text = open_page(browser, "report", "m.espl")
    assert "700 B free" in text and "What a stricter cutoff costs" in text
    name, cost = re.search(r"CONFIG_(\w+)\toff to on\t\+([\d.]+) kB", text).groups()
    assert 1000 * float(cost) == pytest.approx(
        project.compute_size(product | {name}) - project.compute_size(product), rel=0.1
    )


@pytest.mark.parametrize(
    "flags, headline",
    [
        (["--strategy=regression", "--folds=0"], "Not evaluated"),
        (["--max-depth=1", "--strategy=regression", "--cutoff=0.3"], "Not safe"),
        (["--safety=0.9"], "Certified"),
    ],
)
def test_the_headline_reflects_the_evidence(browser, synthetic_table, flags, headline):
    espalier("train", synthetic_table, "--accept", "cost <= 20", "-o", "m.espl", *flags)
    assert headline in open_page(browser, "report", "m.espl")


def test_a_model_that_accepts_few_acceptable_configurations_is_reported_as_too_strict(browser):
    rng = random.Random(0)
    rows = [{"sure": int(i % 10 == 0), "n": i} for i in range(2000)]
    rows = [{**row, "cost": 1 if row["sure"] or rng.random() < 0.5 else 9} for row in rows]
    espalier("train", write_rows("t.csv", rows), "--option=n", "--accept=cost < 5", "--cutoff=0.95", "-o", "m.espl")
    assert "too strict to gate on" in open_page(browser, "report", "m.espl") and not get_visible_texts(
        browser, ".quality.accept"
    )


def test_several_profiles_have_an_overview_and_estimates_alone_have_a_page(browser, synthetic_table):
    espalier("train", synthetic_table, "--accept", "low: cost <= 20", "--accept", "high: cost <= 60", "-o", "m.espl")
    open_page(browser, "report", "m.espl")
    assert [row.split("\t")[:2] for row in get_visible_texts(browser, "section:first-of-type tbody tr")] == [
        ["low", "cost <= 20"],
        ["high", "cost <= 60"],
    ]
    espalier("train", synthetic_table, "--metric", "cost", "-o", "m.espl")
    text = open_page(browser, "report", "m.espl")
    assert "What each option costs" in text and "Rules" not in text


def test_a_model_of_format_version_1_has_a_page(browser):
    assert "Rules" in open_page(browser, "report", ROOT / "tests/fixtures/version1.espl")


def test_tallies_are_bars_and_a_stripped_model_has_a_page(browser, tally_model):
    assert "estimates cost" in open_page(browser, "report", tally_model)
    assert len(get_visible_texts(browser, "section > div:last-child .bar")) > 2
    espalier("compile", tally_model, "--emit", "model", "-o", "small.espl")
    assert "Not evaluated" in open_page(browser, "report", "small.espl")


def test_the_page_follows_the_preferred_color_scheme(browser, model):
    open_page(browser, "report", model)
    backgrounds = []
    for scheme in ("light", "dark"):
        browser.execute_cdp_cmd(
            "Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]}
        )
        backgrounds.append(
            browser.execute_script("return +getComputedStyle(document.body).backgroundColor.match(/\\d+/)")
        )
    assert backgrounds[0] > 200 > 50 > backgrounds[1]


def test_names_are_escaped(browser, synthetic_table):
    write_rows(
        "t.csv",
        [
            {HTML_INJECTION: row.pop("debug"), **row, "cc": HTML_INJECTION + row["cc"]}
            for row in read_rows(synthetic_table)
        ],
    )
    espalier("train", "t.csv", "--accept", "cost <= 20", "-o", "<b>.espl")
    assert HTML_INJECTION in open_page(browser, "report", "<b>.espl")
    assert browser.title == "Espalier report on <b>.espl" and not get_visible_texts(browser, "img")
    write_rows("t.csv", [{HTML_INJECTION: row.pop("cost"), **row} for row in read_rows(synthetic_table)])
    assert HTML_INJECTION in open_page(browser, "study", "sampling", "t.csv", "--metric", HTML_INJECTION, "--seeds", 2)
    assert not get_visible_texts(browser, "img")


@pytest.fixture(scope="module")
def large_report(tmp_path_factory):
    """The report path and the rules of a model with at least 4,000 nodes."""
    directory, rng = tmp_path_factory.mktemp("large"), random.Random(0)
    names = [f"CONFIG_FEATURE_EDITING_{i}" for i in range(24)]
    rows = [{**{name: rng.randrange(2) for name in names}, "y": rng.random()} for _ in range(12_000)]
    flags = ["--accept=y < 0.5", "--strategy=classification", "--min-split=2", "--folds=0"]
    espalier("train", write_rows(directory / "t.csv", rows), *flags, "-o", directory / "m.espl")
    profile = as_json("rules", directory / "m.espl")["profiles"][0]
    assert profile["nodes"] >= 4000
    espalier("report", directory / "m.espl", "-o", directory / "page.html")
    return directory / "page.html", profile["rules"]


@pytest.fixture(scope="module")
def noisy_report(synthetic_table, tmp_path_factory):
    """The report path and the rules of a model with over 100 rules."""
    directory, rng = tmp_path_factory.mktemp("noisy"), random.Random(0)
    table = write_rows(directory / "t.csv", [{**row, "cost": rng.random()} for row in read_rows(synthetic_table)])
    flags = ["--accept=cost < 0.5", "--strategy=classification", "--min-split=2", "--folds=0"]
    espalier("train", table, *flags, "-o", directory / "m.espl")
    espalier("report", directory / "m.espl", "-o", directory / "page.html")
    return directory / "page.html", as_json("rules", directory / "m.espl")["profiles"][0]["rules"]


def test_rules_are_searched_by_keywords_and_by_conditions(each_browser, large_report):
    page, rules = large_report
    browsers.load_in_frame(each_browser, page)
    search_field = each_browser.find_element("css selector", "input")
    for query, verdicts, fragment in [
        ("accept EDITING_17", ["accept"], "EDITING_17"),
        ("FEATURE_EDITING_1 is on", ["accept", "reject", "unknown"], "EDITING_1 is on"),
    ]:
        each_browser.execute_script("arguments[0].value = arguments[1]", search_field, query[:-1])
        search_field.send_keys(query[-1])
        expected = [rule for rule in rules if rule["verdict"] in verdicts and fragment in rule["text"]]
        assert len(get_visible_texts(each_browser, RULE_ROW_SELECTOR)) == len(expected) > 0
    assert len(get_visible_texts(each_browser, ".tree summary")) <= 15
    each_browser.find_element("css selector", "button[data-open]").click()
    assert len(get_visible_texts(each_browser, ".tree small")) == len(rules)


def test_the_keyboard_navigates_from_a_rule_to_its_leaf_and_back(each_browser, noisy_report):
    page, rules = noisy_report
    browsers.load_in_frame(each_browser, page, width=390)
    each_browser.find_element("css selector", "input").click()
    link = press_keys(each_browser, Keys.TAB)
    leaf = press_keys(each_browser, Keys.ENTER)
    assert leaf.get_attribute("id") == link.get_attribute("id").replace("list", "tree")
    assert each_browser.execute_script(
        "const box = arguments[0].getBoundingClientRect();"
        "return box.top >= 0 && box.bottom <= innerHeight && box.left >= 0 && box.right <= innerWidth",
        leaf,
    )
    assert press_keys(each_browser, Keys.ENTER) == link
    assert (
        press_keys(each_browser, Keys.TAB * len(get_visible_texts(each_browser, RULE_ROW_SELECTOR))).text
        == f"Show all {len(rules)}"
    )
    press_keys(each_browser, Keys.ENTER)
    assert len(get_visible_texts(each_browser, RULE_ROW_SELECTOR)) == len(rules)


# Returns the words that are split across lines or extend outside the viewport.
FIND_LAYOUT_ERRORS_SCRIPT = """
const layoutErrors = [], walker = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
for (let node; (node = walker.nextNode()); ) {
  if (!node.parentElement.checkVisibility()) continue;
  for (const word of node.data.matchAll(/\\w+/g)) {
    const range = new Range();
    range.setStart(node, word.index);
    range.setEnd(node, word.index + word[0].length);
    const boxes = [...range.getClientRects()].filter((box) => box.width > 0);
    if (boxes.length > 1 || boxes.some((box) => box.left < 0 || box.right > innerWidth)) layoutErrors.push(word[0]);
  }
}
return layoutErrors;
"""


@pytest.fixture(scope="module")
def pages(synthetic_table, tally_model, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pages")
    rows = [
        {f"CONFIG_FEATURE_EDITING_{name}": value for name, value in row.items()} for row in read_rows(synthetic_table)
    ]
    limits = [f"--accept=p{limit}: CONFIG_FEATURE_EDITING_cost <= {limit}" for limit in (20, 60)]
    espalier("train", write_rows(directory / "t.csv", rows), *limits, "-o", directory / "m.espl")
    espalier("report", directory / "m.espl", "-o", directory / "profiles.html")
    espalier("report", tally_model, "-o", directory / "tally.html")
    espalier(
        "study",
        "strategies",
        synthetic_table,
        "--metric=cost",
        "--shares=0.1",
        "--splits=2",
        "-o",
        directory / "a.html",
    )
    espalier("study", "sampling", synthetic_table, "--metric=cost", "--seeds=3", "-o", directory / "b.html")
    return sorted(directory.glob("*.html"))


@pytest.mark.parametrize("width", [390, 800, 1200])
def test_no_word_is_split_or_outside_the_viewport(each_browser, pages, width):
    assert len(pages) == 4
    for page in pages:
        browsers.load_in_frame(each_browser, page, width)
        assert each_browser.execute_script(FIND_LAYOUT_ERRORS_SCRIPT) == [], page.name
        assert each_browser.execute_script("return document.documentElement.scrollWidth <= innerWidth"), page.name


def test_every_rule_is_printed(each_browser, noisy_report):
    page, rules = noisy_report
    each_browser.get(page.as_uri())
    Path("page.pdf").write_bytes(base64.b64decode(each_browser.print_page()))
    printed = set(re.findall(r"rule\s(\d+)", run("pdftotext", "page.pdf", "-").stdout))
    assert len(printed) == len(rules) > 100
