// The annotator's cycle: claim a pair, show it, send the vote, and move on only when the server has it.

import { $, address, ask, call, isOver, make, page, say, showState } from "./api.js";
import { askAboutConflict, askAboutLeftovers } from "./conflicts.js";
import { contentOf, sameContent, wordsOf } from "./content.js";
import { Draft } from "./drafts.js";
import * as form from "./form.js";
import { listen } from "./keys.js";
import { sendNote } from "./notes.js";
import * as panes from "./panes.js";

const SUBMIT = page.lane === "ruling" ? "ruling" : "vote";
let assignment, draft, progress, fastUntil, lastVoted, undoTimer, retryTimer, busy;
/** What this page has submitted for its pair without hearing back. */
let unanswered = [];

async function load(id) {
  const reply = id ? await call(address(id)) : await call(page.next, { lane: page.lane });
  if (reply.ok) show(reply.data);
  else if (id && reply.status === 404) await load();
  else if (assignment) form.complain(reply.message);
  else rest(reply.message, true);
}

function rest(message, again) {
  $("idle-message").textContent = message;
  $("idle").hidden = false;
  clearTimeout(retryTimer);
  // Not in a hidden tab, where a claim would hold a slot that nobody is reading.
  if (again) retryTimer = setTimeout(() => (document.hidden ? rest(message, true) : load()), 10_000);
}

function show(reply) {
  if (reply.go_to) return location.assign(reply.go_to);
  draft?.close();
  clearTimeout(retryTimer);
  // A question about the last pair must not be answered for this one.
  // A note that is being written stays, and goes to the pair that it was begun on.
  document.querySelector("dialog[open]:not(#note-dialog)")?.close("");
  if (reply.assignment?.id !== assignment?.id) {
    for (const form of document.querySelectorAll(":is(#skip-dialog, #note-dialog):not([open]) form")) form.reset();
    unanswered = [];
  }
  ({ assignment, progress } = reply);
  if ("last" in reply) offerUndo(reply.last?.assignment, reply.last?.correctable_for);
  const search = assignment?.vote ? `?correct=${assignment.id}` : "";
  if (search !== location.search) history.replaceState(null, "", location.pathname + search);
  page.pair = assignment?.id ?? "";
  $("desk").hidden = $("narrow-tabs").hidden = !assignment;
  $("idle").hidden = $("finished-elsewhere").hidden = true;
  $("guidelines-changed").hidden = !reply.guidelines_changed;
  $("correcting").hidden = !assignment?.vote;
  $("undo").hidden = !lastVoted || Boolean(assignment?.vote);
  showProgress();
  if (!assignment) {
    $("query-line").textContent = document.querySelector(".brand").title;
    showState("");
    return rest(reply.message, reply.reason === "waiting");
  }
  fastUntil = Date.now() + assignment.too_fast_for * 1000;
  showQuery();
  panes.showReports(assignment);
  draft = new Draft(assignment, {
    changed: showChanges,
    over: () => busy || reconcile(false),
    movedOn: () => busy || load(),
  });
  form.showForm(assignment, draft);
  panes.focusPane("left");
}

function showProgress() {
  if (page.lane !== "work") return;
  $("progress").textContent = progress.calibration_size
    ? say("calibration", { done: progress.calibration_done + 1, total: progress.calibration_size })
    : say(progress.per_day ? "todayOf" : "today", { done: progress.today, total: progress.per_day });
}

function showQuery() {
  const turn = ({ role, html }) =>
    make(
      "div",
      { className: role && `turn ${role === "user" ? "user" : ""}` },
      role && make("b", {}, say(role)),
      make("div", { innerHTML: html }),
    );
  const passage = (html, at) =>
    make(
      "details",
      { open: true },
      make("summary", {}, `${say("passage")} ${at + 1}`),
      make("div", { innerHTML: html }),
    );
  const turns = assignment.conversation.map(turn);
  $("query").replaceChildren(...turns, ...assignment.context.map(passage));
  const tag = (name, count) => make("span", { className: "tag" }, `${say(name)} ${count}`);
  const tags = [
    turns.length > 1 && tag("messages", turns.length),
    assignment.context.length && tag("sources", assignment.context.length),
  ];
  const asked = turns.findLast((each) => each.matches(".user")) ?? turns.at(-1);
  $("query-line").replaceChildren(
    make("span", {}, asked.lastChild.textContent),
    make("span", { className: "tags" }, ...tags),
  );
}

function showChanges(onAnotherDevice) {
  form.refresh();
  if (onAnotherDevice) form.complain(say("changedElsewhere"));
}

/** While a vote is on its way, an edit would be lost with the page's next pair. */
function setBusy(value) {
  busy = $("reason").readOnly = value;
  $("submit").ariaDisabled = $("vote").ariaBusy = value;
}

async function send(action, body) {
  const lastOfCalibration = action === "vote" && assignment.calibration &&
    progress.calibration_done + 1 >= progress.calibration_size;
  const { id } = assignment;
  setBusy(true);
  showState("sending");
  const reply = await call(address(id, action), { ...body, next: !lastOfCalibration });
  setBusy(false);
  if (!reply.ok) {
    draft.showWhere("offline");
    return reply;
  }
  draft.discard();
  if (lastOfCalibration) location.assign(page.debrief);
  else show(reply.data.next);
  showState(action === "skip" ? "skipped" : "submitted");
  if (action !== "skip") offerUndo(id, reply.data.vote.correctable_for);
  return reply;
}

/** Submits what is on the page, but never over a draft or a vote that the page has not shown. */
async function sendBallot(corrects = assignment.vote?.id) {
  const [own, seen] = [draft, contentOf(draft.content)];
  setBusy(true);
  await own.freeze();
  setBusy(false);
  const action = seen.action ?? undefined;
  const body = { ...seen, action, active_seconds: own.active, revision: own.revision, corrects };
  const reply = sameContent(seen, own.content) ? await send(SUBMIT, body) : { code: "stale" };
  own.thaw();
  if (reply.code === "stale") {
    await own.sync();
    // The newer draft may be this page's own, if the answer to saving it was lost.
    if (own.revision > body.revision && sameContent(seen, own.content)) await sendBallot(corrects);
    else form.complain(say("changedElsewhere"));
  } else if (isOver(reply)) {
    await reconcile(true);
  } else if (!reply.ok) {
    if (!reply.status || reply.status >= 500) unanswered.push(seen);
    form.complain(reply.message);
    if (own.unsent) own.touch();
  }
}

/** The pair has been submitted, skipped or withdrawn, and this page did not hear of it. */
async function reconcile(submitting) {
  if ($("conflict-dialog").open) return;
  const { id } = assignment;
  const stored = await call(address(id));
  if (id !== assignment?.id) return;
  if (!stored.ok && !isOver(stored)) return form.complain(stored.message);
  const { vote, draft: said } = stored.data.assignment ?? {};
  const submitted = vote && contentOf(said);
  const isOwn = submitted && unanswered.some((each) => sameContent(each, submitted));
  if (isOwn) {
    // This page's own vote did arrive, so what has been changed since is a correction of it.
    if (submitting) return sendBallot(vote.id);
    if (!sameContent(draft.content, submitted)) return show(stored.data);
  }
  const differs = !(submitted && sameContent(draft.content, submitted));
  let answer = "keep";
  if (differs && (submitting || draft.unsent)) {
    const deleted = (await call(address(id, "draft"))).status === 404;
    answer = await askAboutConflict(stored.data.assignment, draft.content, { deleted });
  }
  if (answer === "replace") {
    if (form.complete()) await sendBallot(vote.id);
  } else if (answer) {
    if (answer === "note") sendNote(id, wordsOf(draft.content));
    draft.discard();
    await load();
    $("finished-elsewhere").hidden = Boolean(isOwn);
  }
}

function offerUndo(id, seconds) {
  lastVoted = seconds ? id : null;
  $("undo").hidden = !lastVoted;
  clearTimeout(undoTimer);
  if (seconds) undoTimer = setTimeout(offerUndo, seconds * 1000);
}

async function submit() {
  if (!form.complete()) return;
  if (Date.now() < fastUntil) {
    const left = Math.ceil((fastUntil - Date.now()) / 1000);
    $("fast-message").textContent = say("tooFast", {
      time: `${Math.floor(left / 60)}:${String(left % 60).padStart(2, "0")}`,
    });
    if (!(await ask("fast"))) return;
  }
  await sendBallot();
}

async function skip() {
  if (assignment.vote) return form.complain(say("cannotSkip"));
  const given = await ask("skip");
  if (!given) return;
  if (draft.unsent) await draft.sync(); // The draft stays with a skipped pair.
  const reply = await send("skip", { cause: given.cause, note: given.text, active_seconds: draft.active });
  if (isOver(reply)) await reconcile(false);
  else if (!reply.ok) form.complain(reply.message);
}

async function note() {
  const { id } = assignment;
  const given = await ask("note");
  if (given || id !== assignment?.id) $("note-dialog").querySelector("form").reset();
  if (given) await sendNote(id, given.text);
}

function leave() {
  panes.closeSource();
  const field = document.activeElement;
  if (!field.matches("textarea, input, select")) return;
  field.blur();
  panes.resumeReading(field.matches("#evidence input"));
}

function guidelines() {
  // The dialog holds the text from when the page was loaded.
  if ($("guidelines-changed").hidden) ask("guidelines");
  else $("guidelines-changed").querySelector("a").click();
}

function keepVote() {
  draft.discard();
  load();
}

const always = {
  help: () => ask("help"),
  guidelines,
  theme: () => document.querySelector("[data-theme-switch]").click(),
  larger: () => panes.resize(1),
  smaller: () => panes.resize(-1),
  undo: () => lastVoted && load(lastVoted),
  reload: () => load(),
  leave,
};
const onPair = {
  left: () => form.choose("left"),
  right: () => form.choose("right"),
  bothGood: () => form.choose("both_good"),
  bothBad: () => form.choose("both_bad"),
  forward: () => form.move(1),
  back: () => form.move(-1),
  cue: form.nextCue,
  reason: form.writeReason,
  confidence: () => form.setConfidence(),
  evidence: form.attachEvidence,
  leftPane: () => panes.focusPane("left"),
  rightPane: () => panes.focusPane("right"),
  down: () => panes.scrollPane(1),
  up: () => panes.scrollPane(-1),
  nextSentence: () => panes.stepSelection(1),
  previousSentence: () => panes.stepSelection(-1),
  outline: panes.openOutline,
  widen: panes.widen,
  query: () => ask("query"),
  keepVote,
  submit,
  skip,
  note,
};

function perform(action, side) {
  if (!busy) (always[action] ?? (assignment && onPair[action]))?.(side);
}

listen(perform);
addEventListener("online", () => $("problem").textContent === say("unreachable") && form.complain(""));
$("vote").addEventListener("submit", (event) => {
  event.preventDefault();
  perform("submit");
});
const first = await window.firstPair;
if (first) show(first);
else await load(new URLSearchParams(location.search).get("correct")?.replace(/\W/g, ""));
const toCorrect = await askAboutLeftovers(assignment?.id);
if (toCorrect) load(toCorrect);
