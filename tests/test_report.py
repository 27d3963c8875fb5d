"""The report, in headless Chromium."""

import re
import shutil
from itertools import combinations, permutations

import pytest
from firefox import firefox_tab
from processes import ROOT
from test_changes import plant
from test_series import market

import causal_ensemble as ce
from causal_ensemble.data.knowledge.formats import read_knowledge
from causal_ensemble.graphs.writing import Edge, HiddenCause
from causal_ensemble.pages.report.drawing import as_svg
from causal_ensemble.pages.report.scene import arrange

NAMES = ["<img src=x onerror=alert(1)>", "</script><b>", 'say "hi"', "=1+1", "体重", "back\\slash"]


BOXES = "nodes => nodes.map(n => n.getBBox()).map(b => [b.x, b.y, b.x + b.width, b.y + b.height])"


def draw(*arguments, **options):
    return as_svg(arrange(*arguments, **options))


def are_apart(a, b):
    return a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1]


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        page, trouble = context.new_page(), []
        for event in ("pageerror", "dialog", "requestfailed"):
            page.on(event, lambda happening: trouble.append(happening))
        yield page
        assert trouble == []


@pytest.fixture(scope="module")
def result(small):
    return ce.discover(small[0].set_axis(NAMES, axis=1).assign(lot=1), resamples=5, experts="default,score")


@pytest.fixture
def report(page, result, tmp_path):
    show(page, result, tmp_path)
    return page


def show(page, found, folder):
    found.save(folder / "run")
    page.goto((folder / "run/report.html").as_uri())


def look_up(page, a, b):
    page.select_option("#cause", label=a)
    page.select_option("#effect", label=b)
    page.click("#look-up")


def press(page, words):
    page.locator("#why").get_by_role("button", name=words, exact=True).click()


def downloaded(page, folder):
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(folder / "knowledge.toml")
    return folder / "knowledge.toml"


@pytest.fixture(scope="module")
def sachs():
    return ce.discover(ROOT / "examples/sachs/data.csv", resamples=3, max_rows=1000, drop=["PIP3"])


@pytest.fixture(scope="module")
def weak():
    return ce.discover(ce.simulate(variables=16, rows=150, strength=0.3)[0], resamples=5)


def test_names_are_text_and_every_section_is_there(report):
    assert sorted(report.locator(".node > title").all_text_contents()) == sorted(NAMES)
    assert report.locator("img").count() == 0
    assert "lot is set aside: it is constant" in report.inner_text("#handling")
    assert "Hidden causes" in report.inner_text("#assumptions")
    assert not re.search("KL|vacuous", report.inner_text("body"))
    report.click("#details summary")
    assert "anm" in report.inner_text("#trust")
    painted = "document.getElementById('heat').getContext('2d').getImageData(0, 0, 999, 999).data.includes(117)"
    assert report.evaluate(painted)


def test_the_verdict_the_table_and_the_date_come_first(page, sachs, tmp_path):
    show(page, sachs, tmp_path)
    top = page.inner_text("header")
    assert all(words in top for words in ("sachs/data.csv", sachs.record["date"], "Set aside: PIP3"))
    assert sachs.verdict != "no objection" and f"Verdict: {sachs.verdict}" in top
    assert page.locator("#verdict").bounding_box()["y"] < 150


def test_after_a_contest_every_pair_reads_as_explain_gives_it(page, sachs, tmp_path):
    a, b = sachs.edge_list[-1][:2]
    contested = sachs.contest(separate=[("praf", "pmek")], require=[("PIP2", "PKA")], forbid=[(a, b)])
    show(page, contested, tmp_path)
    read = """([i, j]) => {
        const { margin, cell } = byId("heat").dataset, box = byId("heat").getBoundingClientRect();
        const at = (k) => Number(margin) + (k + 0.5) * cell;
        byId("heat").dispatchEvent(new MouseEvent("click", { clientX: box.x + at(j), clientY: box.y + at(i) }));
        byId("why").querySelector("details").open = true;
        const rows = [...byId("why").querySelector("table").rows].slice(1);
        return [byId("why").innerText, rows.map((row) => [...row.cells].map((cell) => cell.textContent))];
    }"""
    for (i, a), (j, b) in permutations(enumerate(contested.variables), 2):
        (text, rows), wanted = page.evaluate(read, [i, j]), contested.explain(a, b)
        assert all(words in text for words in (f"{a} → {b}", wanted.verdict, *wanted.rules, "The prior is"))
        numbers = [[float(cell.rstrip("%")) for cell in row[1:]] for row in rows]
        assert [row[0] for row in rows[:-1]] == [voice.name for voice in wanted.voices]
        assert numbers[-1][:3] == pytest.approx([100 * p for p in wanted.probabilities], abs=0.56)
        for shown, voice in zip(numbers, wanted.voices):
            assert shown[:3] == pytest.approx([100 * share for share in voice.shares], abs=0.56)
            assert shown[3:] == pytest.approx([voice.edge_log_odds, voice.direction_log_odds], abs=0.051)
    assert "knowledge forbids" in contested.explain("praf", "pmek").verdict
    assert "PIP2 → PKA is required" in page.inner_text("#rules")
    assert "required by you" in page.locator("#edges tr", has_text="PIP2 → PKA").inner_text()
    assert page.locator(".edge.required").count() == 1 and "PIP2 → PKA" in page.inner_text("#asked")


def test_the_threshold_agrees_with_the_captions(page, weak, tmp_path):
    show(page, weak, tmp_path)
    counts = []
    for threshold in (0.1, 0.6, 0.9):
        page.fill("#threshold", str(threshold))
        counts.append(page.locator('.edge[display="inline"]').count())
        assert counts[-1] == (((1 - weak.pairs.p_none).round(2) >= threshold) & (weak.pairs.p_hidden <= 0.5)).sum()
        captions = " ".join(page.locator('.caption[display="inline"] text').all_text_contents())
        assert min(map(float, re.findall(r"0\.\d+", captions))) >= threshold
    assert counts[0] > counts[1] > counts[2]
    assert all(edge.probability > 0.29 * edge.p_adjacent for edge in weak.edge_list)


def test_captions_cover_nothing_and_open_their_own_edge(page, weak, tmp_path):
    show(page, weak, tmp_path)
    boxes = page.locator(".caption rect, .node rect").evaluate_all(BOXES)
    assert all(are_apart(a, b) for a, b in combinations(boxes, 2))
    assert page.locator(".caption").count() > 5
    for caption in page.locator(".caption").all():
        caption.click()
        ends = [weak.variables[int(caption.get_attribute(f"data-{end}"))] for end in ("source", "target")]
        assert page.inner_text("#why h3") == " → ".join(ends)


def test_marks_outlive_a_reload_and_become_a_knowledge_file(report, result, tmp_path):
    first, second = result.edge_list[:2]
    for word, edge in (("Forbid", first), ("Require", second)):
        look_up(report, *edge[:2])
        press(report, f"{word} {edge.source} → {edge.target}")
    report.reload()
    assert report.locator("#marks li").count() == 2
    assert read_knowledge(downloaded(report, tmp_path)) == ce.Knowledge(forbidden=[first[:2]], required=[second[:2]])


def test_a_new_rule_replaces_an_old_one_and_the_page_catches_contradictions(page, chain, tmp_path):
    known = ce.Knowledge(tiers=[["a"], ["d"]], required=[("a", "b"), ("b", "c")])
    found = ce.discover(chain, knowledge=known, resamples=3)
    show(page, found, tmp_path)
    for a, b, refusal in (("c", "a", "cycle of required edges"), ("d", "a", "a tier")):
        look_up(page, a, b)
        press(page, f"Require {a} → {b}")
        assert refusal in page.inner_text("#refusal") and page.locator("#marks li").count() == 0
    look_up(page, "a", "b")
    press(page, "Forbid a → b")
    contested = found.contest(knowledge=downloaded(page, tmp_path))
    assert (contested.knowledge.required, contested.knowledge.forbidden) == ((("b", "c"),), (("a", "b"),))
    assert any("replaces this one: a -> b is required" in notice for notice in contested.notices)


def test_focus_lists_causes_and_effects(page, small_run, tmp_path):
    show(page, small_run, tmp_path)
    edge = small_run.edge_list[0]
    page.select_option("#focus", label=edge.target)
    causes, effects = page.locator("#neighbours p").all_inner_texts()[:2]
    assert causes.startswith(f"Causes of {edge.target}") and edge.source in causes and edge.source not in effects


def test_a_phone_a_keyboard_and_the_dark(page, sachs, tmp_path):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    show(page, sachs, tmp_path)
    page.click("#details summary")
    page.focus("#look-up")
    for key in ("Enter", "Tab", "Enter"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.getAttribute('aria-pressed')") == "true"
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for part, colour in (("body", "backgroundColor"), ("svg .paper", "fill")):
        shade = page.locator(part).first.evaluate(f"node => getComputedStyle(node).{colour}")
        assert max(map(int, re.findall(r"\d+", shade))) < 60


def test_a_tap_and_a_key_both_bring_an_edge_into_view(page, sachs, tmp_path):
    page.set_viewport_size({"width": 390, "height": 700})
    show(page, sachs, tmp_path)
    first, second = page.locator('.edge[display="inline"]').all()[:2]
    first.dispatch_event("click")
    assert 0 <= page.locator("#why h3").bounding_box()["y"] < 300
    second.focus()
    page.keyboard.press("Enter")
    ends = [sachs.variables[int(second.get_attribute(f"data-{end}"))] for end in ("source", "target")]
    assert page.inner_text("#why h3") == " → ".join(ends) and page.locator("#evidence .chart").count() > 0


def test_an_open_direction_has_no_arrowhead_and_no_competing_figure(page, chain, tmp_path):
    show(page, ce.discover(chain, resamples=3), tmp_path)
    assert page.locator(".edge.unresolved .line").count() >= 3
    assert page.locator(".edge.unresolved [marker-end]").count() == 0
    assert all(row.count("%") == 1 and "→" not in row for row in page.locator("#edges tr:has(td)").all_inner_texts())


def test_two_variables_show_their_paths_one_sentence_and_their_effect(page, tmp_path):
    found = ce.discover(plant(0), knowledge=ce.Knowledge(tiers=[["line"], ["heat"]]), resamples=3)
    show(page, found, tmp_path)
    look_up(page, "line", "pressure")
    assert page.locator(".paths li").all_inner_texts() == ["line → heat → pressure"]
    assert "no direct link" in page.inner_text("#why .claim") and "effect RUN" in page.inner_text("#why .effect")
    look_up(page, "line", "heat")
    assert re.fullmatch(r"line very likely affects heat \(probability .*%\)\.", page.inner_text("#why h3 + p"))
    assert float(page.get_attribute("#why .lead", "data-estimate")) == found.effect("line", "heat").estimate
    assert not page.locator("#why table").is_visible()
    assert any("old \u2212" in caption for caption in page.locator(".caption text").all_text_contents())


def test_a_series_is_looked_up_and_objected_to_at_all_lags(page, tmp_path):
    frame = market(800)
    frame["rain"] += 0.6 * frame.price.shift(1, fill_value=0) - 0.6 * frame.price.shift(2, fill_value=0)
    found = ce.discover(frame, time="day", lags=2, resamples=6)
    show(page, found, tmp_path)
    assert any("lag 1 +, 2 \u2212" in caption for caption in page.locator(".caption text").all_text_contents())
    assert page.locator("#cause option").all_inner_texts() == ["price", "rain", "sales"]
    look_up(page, "price", "rain")
    rows = [row.split("\t") for row in page.locator(".lags tr").all_inner_texts()[1:]]
    assert [(lag, int(chance.rstrip("%")) > 50) for lag, chance in rows] == [("0", False), ("1", True), ("2", True)]
    assert re.search(r"raises rain 1 day later.*The change is -0\.\d+ .* after 2 days", page.inner_text("#why"), re.S)
    assert page.locator("#evidence .chart").count() == 2
    assert page.locator("#answers .chart", has_text="Response to one more unit of price").count() > 0
    press(page, "Forbid price → rain")
    assert (
        found.contest(knowledge=downloaded(page, tmp_path)).edges.query("source == 'price' and target == 'rain'").empty
    )


def test_a_rule_of_an_earlier_contest_is_withdrawn_by_the_command_that_the_page_gives(page, chain, cli, tmp_path):
    known = ce.Knowledge(tiers=[["a"], ["b", "d"], ["c"]], no_edges_within=[2], forbidden_adjacencies=[("c", "d")])
    show(page, ce.discover(chain, resamples=3).contest(knowledge=known), tmp_path)
    for words in ("tier 1", "c and d"):
        page.locator("#rules li", has_text=words).get_by_role("button").click()
    places = {"RUN": tmp_path / "run", "NEW": tmp_path / "new", "knowledge.toml": downloaded(page, tmp_path)}
    assert cli(*(places.get(word, word) for word in page.inner_text("#command").split()[1:]))[0] == 0
    assert ce.load_run(tmp_path / "new").knowledge == ce.Knowledge(tiers=[["b", "d"], ["c"]], no_edges_within=[1])


def test_cards_do_not_contradict_the_graph_beside_them(page, chain, tmp_path):
    pairs = list(combinations("abcd", 2))
    found = ce.discover(chain, knowledge=ce.Knowledge(hidden_causes=pairs, required=[("a", "b")]), resamples=3)
    show(page, found, tmp_path)
    assert "could not be made" in page.inner_text("#independences") and " 0 pairs" not in page.inner_text("body")
    assert "edges among them" in page.inner_text("#hidden")


def test_every_voter_is_explained(report, result):
    glossary = report.inner_text("#glossary").casefold()
    voters = {voice.name for voice in result.explain(*NAMES[:2]).voices} - set(result.votes.experts)
    assert len(voters) > 5 and all(name.split()[0].casefold() in glossary for name in voters)


def test_the_findings_print_on_one_page_and_their_terms_and_methods_on_a_second(page, sachs, tmp_path):
    def pages():
        return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))

    sachs.save(tmp_path / "run")
    page.goto((tmp_path / "run/findings.html").as_uri())
    assert pages() == 2
    page.evaluate("document.querySelector('.appendix').remove()")
    assert pages() == 1


def test_print_keeps_the_opened_edge(page, sachs, tmp_path):
    show(page, sachs, tmp_path)
    look_up(page, *sachs.edge_list[0][:2])
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert all(page.locator(part).first.is_visible() for part in ("#why .claim", "#why table", "#evidence .chart"))


def test_the_whole_demo_graph_is_in_view_at_1280_pixels(page, tmp_path):
    page.set_viewport_size({"width": 1280, "height": 720})
    show(page, ce.discover(ROOT / "examples/nhefs/data.csv"), tmp_path)
    scrolls = "node => node.scrollWidth > node.clientWidth || node.scrollHeight > node.clientHeight"
    assert not page.locator("#canvas").evaluate(scrolls)


@pytest.mark.parametrize("name", ["long-names", "curves-and-regions"])
def test_long_names_and_labels_wrap_and_are_whole_on_a_phone(page, tmp_path, name):
    found = ce.discover(ROOT / f"tests/faults/{name}.csv", resamples=6)
    page.set_viewport_size({"width": 390, "height": 800})
    show(page, found, tmp_path)
    assert sorted(page.locator(".node text").all_text_contents()) == sorted(found.variables)
    for edge in found.edge_list:
        look_up(page, *edge[:2])
        assert "…" not in page.inner_text("main") and page.evaluate("document.documentElement.scrollWidth") <= 390
    if name == "long-names":
        assert sorted(page.locator("#heat-key li").all_inner_texts()) == sorted(found.variables)
    else:
        look_up(page, "income", "region")
        assert re.search("North East England|Yorkshire and the Humber", page.inner_text("#evidence"))


@pytest.mark.slow
def test_firefox_opens_the_report_with_hostile_names(result, tmp_path):
    program = shutil.which("firefox") or shutil.which("firefox-esr")
    if not program:
        pytest.skip("needs Firefox on PATH")
    result.save(tmp_path / "run")
    with firefox_tab(program, tmp_path / "profile") as tab:
        tab.goto((tmp_path / "run/report.html").as_uri())
        names, heading, marks, charts, images = tab.evaluate("""
            const all = (selector) => [...document.querySelectorAll(selector)];
            all('.edge[display="inline"]')[0].dispatchEvent(new MouseEvent("click"));
            await all(".choices button")[1].onclick();
            const texts = [".node > title", "#why h3", "#marks button"]
                .map((what) => all(what).map((node) => node.textContent));
            return [...texts, all("#evidence .chart").length, all("img").length];
        """)
    assert sorted(names) == sorted(NAMES) and tuple(heading[0].split(" → ")) in result.graph.edges
    assert (marks, charts > 0, images, tab.events) == ([f"Forbid {heading[0]}"], True, 0, [])


def test_print_holds_the_whole_graph_and_every_edge(page, tmp_path):
    page.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
    page.emulate_media(media="print")
    found = ce.discover(ce.simulate(variables=30, rows=300)[0], experts="ges", resamples=2)
    show(page, found, tmp_path)
    assert page.locator("#edges tr:has(td)").count() == len(found.edges) > 30
    clipped = (
        "nodes => nodes.filter(n => n.scrollHeight > n.clientHeight + 1 || n.scrollWidth > n.clientWidth + 1).length"
    )
    assert page.locator("#canvas, #edges .scroll, html").evaluate_all(clipped) == 1  # only the document scrolls
    assert page.locator("#canvas svg").bounding_box()["width"] <= 688
    assert page.locator("#edges tr").last.is_visible()

    page.set_viewport_size({"width": 1046, "height": 718})  # the same, sideways
    page.evaluate("byId('threshold').value = 0.8; refresh(); dispatchEvent(new Event('beforeprint'))")
    assert "threshold was moved from 0.5 to 0.80" in page.locator("#sheets figcaption").first.inner_text()
    legible = """sheets => sheets.flatMap((sheet) => {
        const frame = sheet.getBoundingClientRect(), points = 13 * 0.75 * frame.width / sheet.viewBox.baseVal.width;
        const isInside = (box) => box.left >= frame.left && box.right <= frame.right
            && box.top >= frame.top && box.bottom <= frame.bottom;
        return [...sheet.querySelectorAll(".node text")]
            .filter((text) => points >= 6.9 && isInside(text.getBoundingClientRect())).map((text) => text.textContent);
    })"""
    assert set(page.locator("#sheets svg").evaluate_all(legible)) == set(found.variables)


def test_the_drawing_tells_names_apart_follows_tiers_and_has_a_legend(page):
    names = [f"How satisfied are you with the {what} of your present accommodation" for what in ("size", "cost", "age")]
    edges = [Edge(names[0], names[1], 0.8, "resolved", sign=-1)]
    page.set_content(
        draw(names, edges, hidden_causes=[HiddenCause(tuple(names[1:]), 0.7)], tiers=[[n] for n in names[::-2]])
    )
    assert len(set(page.locator(".node text").all_text_contents())) == 3
    later, earlier = (page.locator(f".node[data-place='{place}'] rect").evaluate_all(BOXES)[0] for place in (0, 2))
    assert earlier[2] < later[0]
    assert "0.80 \u2212" in page.locator(".caption text").all_text_contents()
    assert "share a hidden cause" in page.locator(".legend").text_content()
    assert page.locator(".bridge .line[marker-start][marker-end][stroke-dasharray]").count() == 1


@pytest.mark.parametrize("size", [11, 37, 100])
def test_boxes_hold_their_names_never_overlap_and_causes_come_first(page, size):
    truth = ce.simulate(variables=size, rows=20)[1]
    graph = ce.Graph([name + "WM_long"[: i % 8] for i, name in enumerate(truth.variables)], truth.matrix)
    page.set_content(draw(graph.variables, [Edge(*edge, 0.9, "resolved") for edge in graph.edges]))
    boxes, labels = (page.locator(f".node {part}").evaluate_all(BOXES) for part in ("rect", "text"))
    assert len(boxes) == size and graph.edges
    assert all(box[0] <= label[0] and label[2] <= box[2] for box, label in zip(boxes, labels, strict=True))
    for i, a in enumerate(boxes):
        assert all(are_apart(a, b) for b in boxes[:i])
        assert all(a[2] < b[0] for b, is_effect in zip(boxes, graph.matrix[i]) if is_effect)
