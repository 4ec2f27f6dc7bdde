// The two reports: their outlines, citations, highlights and scrolling.

import { $, make, page, say, store } from "./api.js";
import { rangeOf, selected, selectSentence } from "./quotes.js";

const SIDES = ["left", "right"];
const NODES_IN_A_RUN = 40;
/** Characters of HTML that fill a pane. */
const FIRST_SCREEN = 10_000;
const part = (side, selector) => $(side).querySelector(selector);
const report = (side) => part(side, ".report");
let active = "left";
let passages = [];
let comingFrame, comingRest;
const highlighted = new Map();

/** By the share of its characters, since an English report may well quote a Japanese name. */
function languageOf(text) {
  const sample = text.slice(0, 4000);
  const share = (script) => (sample.match(script)?.length ?? 0) / sample.length;
  return share(/[\u3040-\u30ff]/g) > 0.1 ? "ja" : share(/[\u4e00-\u9fff]/g) > 0.1 ? "zh-Hans" : "en";
}

/** The browser asks of every block, on every frame, whether it has come into view. A long report's go in runs. */
function gatherInRuns(text) {
  const nodes = [...text.childNodes].slice(0, -1);
  if (nodes.length < 10 * NODES_IN_A_RUN) return;
  for (let at = 0; at < nodes.length; at += NODES_IN_A_RUN) {
    text.lastChild.before(make("div", { className: "blocks" }, ...nodes.slice(at, at + NODES_IN_A_RUN)));
  }
}

function fill(side, html) {
  const text = report(side);
  // Sanitised on the server. The page's policy forbids inline scripts besides, and htmx is not loaded here.
  text.innerHTML = html;
  gatherInRuns(text);
  for (const each of text.querySelectorAll(".cite, table, pre, math[display=block]")) each.tabIndex = 0;
  const headings = [...text.querySelectorAll("h3, h4, h5")];
  const names = headings.map((each) => ("\u2003".repeat(each.tagName[1] - 3) + each.textContent).slice(0, 70));
  const outline = part(side, ".outline");
  outline.targets = [text, ...headings, text.lastElementChild];
  outline.replaceChildren(...[say("outline"), ...names, say("sources")].map((name) => new Option(name)));
  outline.options[0].hidden = true;
}

/** The parser closes whatever is open at the cut. */
function beginningOf(html) {
  const cut = html.indexOf("\n<", FIRST_SCREEN);
  return cut > 0 && html.length > 4 * FIRST_SCREEN ? html.slice(0, cut) : html;
}

/** A long report's beginning is painted first, and all of it is in the page straight afterwards. */
function fillInTwoSteps(assignment) {
  cancelAnimationFrame(comingFrame);
  clearTimeout(comingRest);
  for (const side of SIDES) fill(side, beginningOf(assignment[side].html));
  const fillRest = () => {
    const cutShort = SIDES.filter((side) => beginningOf(assignment[side].html) !== assignment[side].html);
    for (const side of cutShort) fill(side, assignment[side].html);
    if (cutShort.length) highlighted.forEach((spans, name) => highlight(name, spans));
    returnToBookmark(assignment.id);
  };
  comingFrame = requestAnimationFrame(() => (comingRest = setTimeout(fillRest, 10)));
}

export function showReports(assignment) {
  passages = assignment.context;
  fillInTwoSteps(assignment);
  for (const side of SIDES) {
    stopSettling(side);
    reading[side].place = null;
    report(side).lang = languageOf(report(side).textContent);
  }
  for (const side of SIDES) part(side, ".scroller").scrollTop = 0;
  $("tip").hidden = $("attach").hidden = true;
  delete page.wide;
  showTab("left");
}

export function showTab(tab) {
  page.tab = tab;
  for (const button of $("narrow-tabs").children) button.ariaPressed = button.dataset.tab === tab;
  if (SIDES.includes(tab)) active = tab;
  if (page.wide && page.wide !== active) keepingPlaces(() => (page.wide = active));
  if (tab === "vote") $("tip").hidden = $("attach").hidden = true;
}

export function focusPane(side) {
  showTab(side);
  part(side, ".scroller").focus({ preventScroll: true });
}

/** On a narrow screen the ballot stays in front, unless `switchTab`. */
export function resumeReading(switchTab) {
  if (switchTab) showTab(active);
  part(active, ".scroller").focus({ preventScroll: true });
}

export function scrollPane(direction) {
  stopSettling(active);
  part(active, ".scroller").scrollBy({ top: direction * 120 });
}

const settling = {};

/** Scrolls until `top()` is `depth` below the pane's edge. Blocks out of view have only an estimated height, so this takes a few frames. */
function settle(side, top, depth) {
  const scroller = part(side, ".scroller");
  const correct = (frames) => {
    const miss = top() - scroller.getBoundingClientRect().top - depth;
    if (Math.abs(miss) >= 1) scroller.scrollTop += miss;
    settling[side] = frames && { top, depth, frame: requestAnimationFrame(() => correct(frames - 1)) };
  };
  stopSettling(side);
  correct(4);
}

function stopSettling(side) {
  cancelAnimationFrame(settling[side]?.frame);
  settling[side] = null;
}

/** The first block that reaches below `edge`. By halving, since this runs at every scroll. */
function firstBelow(blocks, edge) {
  let [low, high] = [0, blocks.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (blocks[middle].getBoundingClientRect().bottom > edge) high = middle;
    else low = middle + 1;
  }
  return blocks[low];
}

/** The point of the text that is at the pane's edge, or on its way there. */
function placeIn(side) {
  if (settling[side]) return settling[side];
  const scroller = part(side, ".scroller");
  const edge = scroller.getBoundingClientRect().top;
  let block = scroller.scrollTop && firstBelow(report(side).children, edge);
  if (block?.className === "blocks") block = firstBelow(block.children, edge) ?? block;
  if (!block) return null;
  const { top, height } = block.getBoundingClientRect();
  const share = Math.max(0, (edge - top) / height);
  return { block, share, top: topOf(block, share), depth: Math.max(0, top - edge) };
}

const topOf = (block, share) => () => block.getBoundingClientRect().top + share * block.offsetHeight;
const blocksOf = (side) => [...report(side).querySelectorAll(":scope > :not(.blocks), .blocks > *")];

/** So that a reload, or a return the next day, finds both reports where they were left. */
function leaveBookmark() {
  if (!page.pair) return;
  const places = SIDES.map(placeIn).map((place, at) =>
    place && [blocksOf(SIDES[at]).indexOf(place.block), place.share]
  );
  store("pairmarkBookmark", { pair: page.pair, places });
}

function returnToBookmark(pair) {
  const bookmark = JSON.parse(localStorage.getItem("pairmarkBookmark"));
  if (bookmark?.pair !== pair) return;
  bookmark.places.forEach((place, at) => {
    const block = place && blocksOf(SIDES[at])[place[0]];
    if (block) settle(SIDES[at], topOf(block, place[1]), 0);
  });
}

addEventListener("pagehide", leaveBookmark);

/** The browser's own scroll anchoring stands aside when a width or a font size changes. */
function keepingPlaces(change) {
  const places = SIDES.map(placeIn);
  change();
  places.forEach((place, at) => place && settle(SIDES[at], place.top, place.depth));
}

/** A turned tablet or a resized window gives no warning, so each pane's place is noted as it scrolls. */
const reading = { left: {}, right: {} };

function notePlace(side) {
  if (part(side, ".scroller").clientWidth === reading[side].width) reading[side].place = placeIn(side);
}

function regainPlace(side) {
  const { width, place } = reading[side];
  reading[side].width = part(side, ".scroller").clientWidth;
  if (place && width !== reading[side].width && !settling[side]) settle(side, place.top, place.depth);
}

export function widen(side = active) {
  keepingPlaces(() => (page.wide === side ? delete page.wide : (page.wide = side)));
  focusPane(side);
}

export function openOutline() {
  part(active, ".outline").focus();
  part(active, ".outline").showPicker?.();
}

export function resize(step) {
  const size = Math.min(28, Math.max(12, Number(localStorage.pairmarkSize ?? 16) + step));
  localStorage.pairmarkSize = size;
  keepingPlaces(() => document.documentElement.style.setProperty("--reading", `${size}px`));
}

/** Highlights leave the report's own nodes alone, so positions in it never shift. */
export function highlight(name, spans) {
  highlighted.set(name, spans);
  const ranges = spans.map((span) => rangeOf(report(span.side), span)).filter(Boolean);
  CSS.highlights?.set(name, new Highlight(...ranges));
}

function bringIntoView(side, range, always) {
  const scroller = part(side, ".scroller");
  const offset = range.getBoundingClientRect().top - scroller.getBoundingClientRect().top;
  if (!always && offset > 0 && offset < scroller.clientHeight - 80) return;
  range.startContainer.parentElement.scrollIntoView({ block: "center" });
  settle(side, () => range.getBoundingClientRect().top, scroller.clientHeight / 3);
}

export function reveal(span) {
  const range = rangeOf(report(span.side), span);
  if (!range) return;
  focusPane(span.side);
  highlight("current", [span]);
  bringIntoView(span.side, range, true);
}

export function stepSelection(direction) {
  const range = selectSentence(report(active), direction);
  if (range) bringIntoView(active, range, false);
}

export function selection() {
  for (const side of SIDES) {
    const found = selected(report(side));
    if (found) return { side, ...found };
  }
  return null;
}

function place(element, box) {
  element.hidden = false;
  const below = box.bottom + element.offsetHeight + 12 < innerHeight;
  element.style.left = `${Math.max(8, Math.min(box.left, innerWidth - element.offsetWidth - 8))}px`;
  element.style.top = `${Math.max(8, below ? box.bottom + 6 : box.top - element.offsetHeight - 6)}px`;
}

let leaving, shownCite;
function showSource({ target }) {
  const cite = target.closest(".cite");
  clearTimeout(leaving);
  if (!cite) {
    if (!$("tip").hidden && !$("tip").contains(target)) leaving = setTimeout(() => ($("tip").hidden = true), 250);
    return;
  }
  const number = Number(cite.dataset.source);
  const list = cite.closest(".report").lastElementChild;
  const source = list.querySelector(`[value="${number}"]`);
  if (source?.hasChildNodes()) $("tip").replaceChildren(...source.cloneNode(true).childNodes);
  else if (passages[number - 1] && !list.children.length) $("tip").innerHTML = passages[number - 1];
  else $("tip").textContent = say("noSource");
  const cited = $("tip").querySelector("[data-passage]");
  if (cited) cited.textContent = cited.dataset.passage;
  shownCite = cite;
  cite.setAttribute("aria-describedby", "tip");
  place($("tip"), cite.getBoundingClientRect());
}

export function closeSource() {
  if ($("tip").contains(document.activeElement)) shownCite.focus();
  $("tip").hidden = true;
}

/** The source's links come next after their citation, although they stand at the end of the page. */
function stepThroughSource(event) {
  const links = $("tip").hidden ? [] : [...$("tip").querySelectorAll("a[href]")];
  const [forward, backward] = [false, true].map((shift) => event.key === "Tab" && event.shiftKey === shift);
  if (event.target === shownCite && links.length && (forward || event.key === "Enter")) {
    event.preventDefault();
    links[0].focus();
  } else if (event.target === links[0] && backward) {
    event.preventDefault();
    shownCite.focus();
  } else if (event.target === links.at(-1) && forward) {
    shownCite.focus(); // The browser moves on from there.
  }
}

for (const type of ["mouseover", "focusin"]) document.body.addEventListener(type, showSource);
document.addEventListener("keydown", stepThroughSource);

// The button waits for the end of a drag, which would otherwise run into it.
let dragging = false;
function offerAttach() {
  const chosen = getSelection();
  const inReport = !dragging && !chosen.isCollapsed && chosen.anchorNode?.parentElement?.closest(".scroller");
  const box = inReport && chosen.getRangeAt(0).getBoundingClientRect();
  if (box && box.bottom > inReport.getBoundingClientRect().top && box.top < innerHeight) place($("attach"), box);
  else $("attach").hidden = true;
}

document.addEventListener("selectionchange", offerAttach);
document.addEventListener("mousedown", ({ target }) => (dragging = Boolean(target.closest(".scroller"))));
for (const type of ["mouseup", "dragend", "keydown"]) {
  document.addEventListener(type, () => {
    if (!dragging) return;
    dragging = false;
    offerAttach();
  });
}
$("narrow-tabs").addEventListener("click", ({ target }) => target.dataset.tab && showTab(target.dataset.tab));
for (const side of SIDES) {
  for (const type of ["pointerdown", "focusin", "wheel"]) {
    $(side).addEventListener(type, () => (active = side), { passive: true });
  }
  new ResizeObserver(() => regainPlace(side)).observe(part(side, ".scroller"));
  part(side, ".scroller").addEventListener("scroll", () => {
    notePlace(side);
    const cite = $(side).querySelector(".cite:is(:hover, :focus-visible)");
    if (cite && !$("tip").hidden) place($("tip"), cite.getBoundingClientRect());
    else $("tip").hidden = true;
    offerAttach();
  });
  part(side, ".outline").addEventListener("change", ({ target }) => {
    const heading = target.targets[target.selectedIndex];
    target.selectedIndex = 0; // So that the same heading can be chosen again.
    focusPane(side);
    settle(side, () => heading.getBoundingClientRect().top, 16);
  });
}
