"""The report, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import causal_ensemble as ce
from causal_ensemble.knowledge.formats import read_knowledge
from causal_ensemble.report.drawing import draw

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")
NAMES = ["<img src=x onerror=alert(1)>", "</script><b>", 'say "hi"', "=1+1", "体重", "back\\slash"]


@pytest.fixture(scope="module")
def page():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
        context = playwright.chromium.launch(executable_path=CHROMIUM, args=quiet).new_context(offline=True)
        yield context.new_page()


@pytest.fixture(scope="module")
def result(small):
    return ce.discover(small[0].set_axis(NAMES, axis=1).assign(lot=1), resamples=5, experts="default,score")


@pytest.fixture
def report(page, result, tmp_path):
    trouble = []
    for event in ("pageerror", "dialog", "requestfailed"):
        page.on(event, lambda happening: trouble.append(happening))
    result.save(tmp_path / "run")
    page.goto((tmp_path / "run/report.html").as_uri())
    yield page
    assert trouble == []


def test_names_are_text_and_every_section_is_there(report):
    assert sorted(report.locator(".node > title").all_text_contents()) == sorted(NAMES)
    assert report.locator("img").count() == 0
    assert "lot is set aside: it is constant" in report.inner_text("#handling")
    assert "No hidden confounders" in report.inner_text("#assumptions")
    assert "anm" in report.inner_text("#trust")
    assert report.evaluate(
        "document.getElementById('heat').getContext('2d').getImageData(0, 0, 999, 999).data.includes(23)"
    )


def test_the_slider_shows_the_edges_above_it(page, tmp_path):
    weak = ce.discover(ce.simulate(variables=10, rows=150, strength=0.25)[0], resamples=5)
    weak.save(tmp_path / "run")
    page.goto((tmp_path / "run/report.html").as_uri())
    counts = []
    for threshold in (0.1, 0.5, 0.95):
        page.fill("#threshold", str(threshold))
        counts.append(page.locator('.edge[display="inline"]').count())
        assert counts[-1] == (weak.pairs.p_none < 1 - threshold).sum()
    assert counts[0] > counts[1] > counts[2]


def test_clicking_explains_and_marks_become_a_knowledge_file(report, result, tmp_path):
    first, second = result.edge_list[:2]
    for number, (word, edge) in enumerate((("Forbid", first), ("Require", second))):
        report.locator(".edge").nth(number).dispatch_event("click")
        assert result.explain(*edge[:2]).verdict in report.inner_text("#why")
        report.get_by_role("button", name=f"{word} {edge.source} → {edge.target}", exact=True).click()
    with report.expect_download() as download:
        report.click("#download")
    download.value.save_as(tmp_path / "knowledge.toml")
    assert read_knowledge(tmp_path / "knowledge.toml") == ce.Knowledge(forbidden=[first[:2]], required=[second[:2]])


@pytest.mark.parametrize("size", [11, 37, 100])
def test_boxes_hold_their_names_never_overlap_and_causes_come_first(page, size):
    from causal_ensemble.graphs.writing import Edge

    truth = ce.simulate(variables=size, rows=20)[1]
    graph = ce.Graph([name + "WM_long"[: i % 8] for i, name in enumerate(truth.variables)], truth.matrix)
    page.set_content(draw(graph.variables, [Edge(*edge, 0.9, "resolved") for edge in graph.edges]))
    measure = "nodes => nodes.map(n => n.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"
    boxes, labels = (page.locator(f".node {part}").evaluate_all(measure) for part in ("rect", "text"))
    assert all(box[0] <= label[0] and label[2] <= box[2] for box, label in zip(boxes, labels, strict=True))
    for i, a in enumerate(boxes):
        assert all(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1] for b in boxes[:i])
        assert all(a[2] < b[0] for b, is_effect in zip(boxes, graph.matrix[i]) if is_effect)
