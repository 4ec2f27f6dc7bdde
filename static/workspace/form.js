// The panel beside the reports: the rubric, one step at a time, and the verdicts.

import { $, make, page, say } from "./api.js";
import { highlight, reveal, selection, showTab } from "./panes.js";

let assignment, draft, steps, step, cue;
const ruling = page.lane === "ruling";
/** An adjudicator, or an owner who gives a gold answer, may leave the dimensions out. */
const dimensionsOptional = ruling || page.lane === "gold";
const onOverall = () => step === steps.length;
const mark = (side) => make("span", { className: "side" }, side === "left" ? "1" : "2");
const cues = () =>
  (onOverall() && !steps.length ? assignment.rubric.dimensions : [steps[step] ?? {}]).flatMap((each) =>
    each.cues ?? []
  );
const asks = (name) => (ruling ? { reason: "required", confidence: "off" } : assignment.form)[name];

export function showForm(shown, itsDraft) {
  [assignment, draft] = [shown, itsDraft];
  steps = assignment.rubric.dimensions.filter((each) => assignment.form.dimensions.includes(each.key));
  for (const button of $("vote").querySelectorAll(".tie")) button.hidden = !assignment.form.ties;
  $("reason").hidden = asks("reason") === "off";
  $("reason").placeholder = say(asks("reason") === "required" ? "reasonRequired" : "reasonOptional");
  $("confidence-row").hidden = asks("confidence") === "off";
  $("review").innerHTML = assignment.review?.html ?? "";
  if (ruling) $("action").querySelector("[value=dismiss]").hidden = assignment.review.because !== "flag";
  highlight("others", assignment.review?.evidence ?? []);
  const open = steps.findIndex((each) => !draft.content.dimensions[each.key]);
  goTo(open < 0 || dimensionsOptional ? steps.length : open);
  refresh();
}

function cueButton(each) {
  return make(
    "button",
    { type: "button", className: "cue", onclick: () => reveal(each) },
    mark(each.side),
    make("span", {}, each.quote),
  );
}

function guideOf(dimension, title) {
  const example = (kind) =>
    dimension[`${kind}_example`] &&
    make("p", { className: "example" }, make("b", {}, say(kind)), ` ${dimension[`${kind}_example`]}`);
  return make(
    "section",
    { className: "guide" },
    title,
    dimension.question && make("p", { className: "question" }, dimension.question),
    dimension.hint && make("p", { className: "muted" }, dimension.hint),
    ...(dimension.cues ?? []).map(cueButton),
    example("good"),
    example("bad"),
  );
}

function tiers(items) {
  const row = (item) =>
    make(
      "li",
      {},
      make("span", { className: "weight" }, String(item.weight)),
      make("div", {}, make("b", {}, item.title), make("p", {}, item.description)),
    );
  return [...new Set(items.map((item) => item.tier))].map((tier) =>
    make(
      "section",
      { className: `tier ${tier}` },
      make("h3", {}, say(tier)),
      make("ul", {}, ...items.filter((item) => item.tier === tier).map(row)),
    )
  );
}

function votesOn(key) {
  const verdicts = assignment.review?.verdicts[key];
  return verdicts &&
    make(
      "p",
      { className: "row" },
      `${say("votes")}:`,
      ...verdicts.map((each) => make("span", { className: "tag accent" }, say(each))),
    );
}

/** An adjudicator comes only for those without a majority, which otherwise get no label. */
const toDecide = () => steps.filter((each) => !ruling || assignment.review.without_majority.includes(each.key));

const MOST_ROWS_ABOVE_VOTES = 4;

function recap() {
  const row = (each) =>
    make(
      "button",
      { type: "button", className: "recap", onclick: () => goTo(steps.indexOf(each)) },
      make("span", {}, each.name),
      make("b", {}, say(draft.content.dimensions[each.key] ?? (ruling ? "decide" : "–"))),
    );
  const rows = toDecide().map(row);
  if (ruling && rows.length > MOST_ROWS_ABOVE_VOTES) {
    return make("details", {}, make("summary", {}, say("withoutMajority")), ...rows);
  }
  return make("div", {}, ruling && make("p", {}, say("withoutMajority")), ...rows);
}

function drawGuide() {
  const { rubric } = assignment;
  const dimension = steps[step] ?? { key: "overall", name: say("overall"), question: say("overallQuestion") };
  const title = make(
    "h3",
    { id: "step-name" },
    steps.length && !onOverall() && make("span", { className: "muted" }, `${step + 1}/${steps.length} `),
    dimension.name,
  );
  const parts = [guideOf(dimension, title), !onOverall() && votesOn(dimension.key)]; // The history has the overall ones.
  if (onOverall() && toDecide().length) parts.push(recap());
  let criteria = [];
  if (rubric.kind === "weighted") criteria = tiers(rubric.items);
  else if (!steps.length && rubric.kind !== "none") {
    criteria = rubric.dimensions.map((each) => guideOf(each, make("h3", {}, each.name)));
  }
  // An adjudicator comes for the votes, which a long rubric would push out of view.
  if (ruling && criteria.length) criteria = [make("details", {}, make("summary", {}, say("rubric")), ...criteria)];
  parts.push(...criteria);
  $("guide").replaceChildren(...parts.filter(Boolean));
}

export function goTo(index) {
  step = Math.max(0, Math.min(steps.length, index));
  cue = -1;
  drawGuide();
  $("guide").parentElement.scrollTop = 0;
  $("dimension-choice").hidden = $("forward").hidden = onOverall();
  $("overall").hidden = $("submit").hidden = !onOverall();
  $("back").hidden = step === 0;
  highlight("cues", cues());
  highlight("current", []);
  drawChoices();
  complain("");
}

function stepAfter(done) {
  const next = toDecide().find((each) => steps.indexOf(each) > done);
  return next ? steps.indexOf(next) : steps.length;
}

export const move = (by) => goTo(step + by);

export function nextCue() {
  const places = [...cues(), ...(assignment.review?.evidence ?? [])];
  if (places.length) reveal(places[++cue % places.length]);
}

function drawChoices() {
  const { choice, dimensions, confidence } = draft.content;
  const chosen = { "dimension-choice": dimensions[steps[step]?.key], "overall-choice": choice, confidence };
  for (const [id, value] of Object.entries(chosen)) {
    for (const button of $(id).children) button.ariaPressed = button.value === value;
  }
  const dots = [...steps, { name: say("overall") }].map((each, at) => {
    const done = each.key ? dimensions[each.key] : choice;
    return make("button", {
      type: "button",
      title: each.name,
      ariaLabel: each.name,
      ariaCurrent: at === step ? "step" : null,
      className: done ? "done" : "",
      onclick: () => goTo(at),
    });
  });
  const focused = $("steps").contains(document.activeElement);
  $("steps").replaceChildren(...(steps.length ? dots : []));
  if (focused) dots[step].focus();
}

function drawEvidence() {
  const { evidence } = draft.content;
  const row = (each, at) => {
    const write = ({ target }) => {
      draft.content.evidence[at].note = target.value;
      draft.touch();
    };
    const remove = () => {
      draft.content.evidence.splice(at, 1);
      draft.touch();
      drawEvidence();
    };
    const note = make("input", {
      value: each.note,
      placeholder: say("note"),
      ariaLabel: say("note"),
      maxLength: 20000,
      oninput: write,
    });
    return make(
      "li",
      {},
      cueButton(each),
      make(
        "div",
        { className: "row" },
        note,
        make("button", { type: "button", className: "quiet", ariaLabel: say("remove"), onclick: remove }, "×"),
      ),
    );
  };
  $("evidence").replaceChildren(...evidence.map(row));
  $("no-evidence").hidden = evidence.length > 0;
  highlight("evidence", evidence);
}

/** After the draft changed somewhere else. */
export function refresh() {
  if ($("reason").value !== draft.content.reason) $("reason").value = draft.content.reason;
  if (ruling) $("action").value = draft.content.action ?? "label";
  drawChoices();
  drawEvidence();
  $("guide").querySelector(".recap")?.parentElement.replaceWith(recap());
}

export function choose(verdict) {
  const value = onOverall() && verdict === "both_good" ? "tie" : verdict;
  const button = $(onOverall() ? "overall-choice" : "dimension-choice").querySelector(`[value=${value}]`);
  if (!button || button.hidden) return;
  if (onOverall()) draft.content.choice = value;
  else draft.content.dimensions[steps[step].key] = value;
  draft.touch();
  complain("");
  if (onOverall()) drawChoices();
  else goTo(stepAfter(step));
}

export function setConfidence(value) {
  if (asks("confidence") === "off") return;
  const levels = [null, "high", "medium", "low"];
  const { content } = draft;
  content.confidence = value
    ? (value === content.confidence ? null : value)
    : levels[(levels.indexOf(content.confidence) + 1) % 4];
  draft.touch();
  complain("");
  drawChoices();
}

export function writeReason() {
  if (!onOverall()) goTo(steps.length);
  showTab("vote");
  $("reason").focus();
}

export function attachEvidence() {
  const found = selection();
  if (!found || draft.content.evidence.length >= 100) return;
  const { side, quote, start, end } = found;
  const { evidence } = draft.content;
  let at = evidence.findIndex((each) => each.side === side && each.start === start && each.end === end);
  if (at < 0) at = evidence.push({ side, quote, start, end, note: "", dimension: steps[step]?.key ?? "" }) - 1;
  draft.touch();
  getSelection().removeAllRanges();
  drawEvidence();
  showTab("vote");
  $("evidence").children[at].querySelector("input").focus();
}

export function complain(message) {
  $("problem").textContent = message;
  $("problem").hidden = !message;
  if (message) showTab("vote");
}

/** Goes to the first thing that is missing, and says so. */
export function complete() {
  const { choice, dimensions, reason, confidence } = draft.content;
  const open = dimensionsOptional ? -1 : steps.findIndex((each) => !dimensions[each.key]);
  const missing = [
    [open >= 0, "needDimension"],
    [!choice && (!ruling || $("action").value === "label"), "needChoice"],
    [asks("reason") === "required" && !reason.trim(), "needReason"],
    [asks("confidence") === "required" && !confidence, "needConfidence"],
  ].find(([lacking]) => lacking)?.[1];
  if (missing) {
    goTo(open >= 0 ? open : steps.length);
    complain(say(missing));
    if (missing === "needReason") $("reason").focus();
  }
  return !missing;
}

const onPress = (id, act) =>
  $(id).addEventListener("click", ({ target }) => target.closest("button") && act(target.closest("button").value));
onPress("dimension-choice", choose);
onPress("overall-choice", choose);
onPress("confidence", setConfidence);
$("reason").addEventListener("input", () => {
  draft.content.reason = $("reason").value;
  draft.touch();
  complain("");
});
$("action")?.addEventListener("change", ({ target }) => {
  draft.content.action = target.value;
  draft.touch();
  complain("");
});
// The second click of a double click would land on the next dimension, or the next pair, which nobody has seen yet.
$("vote").querySelector(".ballot-foot").addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);
$("review").addEventListener("click", ({ target }) => {
  const quoted = target.closest(".cue");
  const isIt = (each) =>
    say(each.side) === quoted.firstElementChild.textContent && each.quote === quoted.querySelector("q").textContent;
  const found = quoted && assignment.review.evidence.find(isIt);
  if (found) reveal(found);
});
