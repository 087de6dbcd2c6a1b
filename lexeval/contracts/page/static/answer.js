// An answer around its rows: what to ask instead, its pages, and how it came about.

import { cite } from "./address.js";
import { button, count, el, sentence, title } from "./dom.js";
import { keepView } from "./keep.js";
import { rowsView } from "./rows.js";

const CHECKS = { static: "syntax and types", tools: "tools and arguments", run: "run time" };
const STARTS = ["Explore all contracts of", "Find the termination dates of", "Summarise the termination clause of", "Compare the indemnification clause of"];

const headline = (text, about) => el("h2", { tabIndex: -1 }, text, about && el("small", {}, about));
const choices = (buttons) => buttons.length > 0 && el("div", { className: "choices" }, buttons);
const offer = (question, actions) => button({ className: "choice" }, () => actions.ask(question), question);
const again = (label, actions) => choices([button({ className: "choice" }, actions.again, label)]);

export function welcomeView(example, actions) {
  if (!example) return [el("p", { className: "empty" }, "This store has no parties yet.")];
  const text = "Choose a party and a task, or try one of these. Each answer cites its passages and shows its code.";
  const questions = ["What is due within 90 days?", ...STARTS.map((start) => `${start} ${example.name}`)];
  return [el("p", { className: "empty" }, text), choices(questions.map((question) => offer(question, actions)))];
}

export function problemView(outcome, actions) {
  const said = el("p", { className: "problem", role: "alert" }, sentence(outcome.problem));
  return [headline("No answer"), said, outcome.again && again("Ask again", actions)];
}

export function answerView(answer, actions) {
  if (answer.status === "unpaid") {
    const message = "This question needs the model, and its answer is not saved here. Opening a link never sends a request by itself.";
    return [headline(answer.question), el("p", { className: "empty" }, message), again("Ask the model", actions)];
  }
  return [
    el("div", { className: "lead" }, headline(answer.question, answer.about), answer.rows.length > 0 && keepView(answer)),
    answer.message && el("p", { className: answer.status === "answered" ? "empty" : "problem" }, answer.message),
    choices([...answer.closest.map((each) => party(each, actions)), ...answer.suggestions.map((each) => offer(each, actions))]),
    ["stopped", "failed"].includes(answer.status) && again("Ask again", actions),
    answer.page && pager(answer.page, actions),
    answer.rows.length > 0 && rowsView(answer),
    answer.notes.map((note) => el("p", { className: "note" }, note)),
    choices(answer.unlinked.map((source) => button({ className: "choice" }, () => cite(source), title(source.title), el("small", {}, `not linked: ${source.source}`)))),
    account(answer),
  ];
}

function party(entity, actions) {
  const about = el("small", {}, `${entity.role}, ${count(entity.contracts, "contract")}`);
  return button({ className: "choice" }, () => actions.choose(entity), entity.name, about);
}

function pager({ offset, size, total }, actions) {
  const move = (label, to, disabled) => button({ className: "quiet", id: label.toLowerCase(), disabled }, () => actions.turnTo(to), label);
  const [first, last, all] = [offset + 1, Math.min(offset + size, total), total].map((n) => n.toLocaleString("en"));
  const shown = offset < total ? `Contracts ${first}–${last} of ${all}` : `This page is past the last of ${all} contracts`;
  const back = Math.max(Math.min(offset, Math.ceil(total / size) * size) - size, 0);
  return el("nav", { className: "pager", ariaLabel: "Pages" }, el("span", {}, shown), move("Previous", back, !offset), move("Next", offset + size, offset + size >= total));
}

function account(answer) {
  const how = answer.attempts ? `Program by ${answer.model}, ${count(answer.attempts, "attempt")}` : answer.model ? `Fixed script, text by ${answer.model}` : answer.status === "failed" ? "No reply" : "No model";
  const failed = answer.repairs.map((repair, i) =>
    el("details", { className: "repair" },
      el("summary", {}, `Attempt ${i + 1} failed the check of ${CHECKS[repair.check]}`),
      el("pre", {}, repair.code), el("p", {}, `${sentence(repair.problem)} ${repair.correction}`)));
  const ran = answer.code && answer.status !== "failed" && el("details", { className: "code", open: true }, el("summary", {}, "Code that ran"), el("pre", {}, answer.code));
  const held = answer.held ? `, and ${answer.held} reserved for requests that may have been billed` : "";
  const notices = answer.notices.length > 0 && el("details", { className: "notices", open: answer.status !== "answered" },
    el("summary", {}, `${count(answer.notices.length, "notice")} while waiting`), answer.notices.map((notice) => el("p", {}, notice)));
  return el("footer", {}, el("p", { className: "account" }, `${how} · cost ${answer.cost}${held}`), notices, failed, ran);
}
