// The two forms: a fixed question by its fields, and one in words.

import { FIELDS } from "./address.js";
import { byId, count, el } from "./dom.js";
import { get } from "./server.js";

const ROLES = ["fund", "trust", "custodian", "party"];
const CLAUSE_TASKS = ["clause", "summarise", "compare"];
const DEFAULTS = { task: "explore", within: 90 };
const fixed = byId("fixed").elements;
const typed = byId("typed").elements.question;

export function startForms(ask, clauses) {
  const asked = { fixed: () => ({ query: filled() }), typed: () => ({ question: typed.value.trim() }) };
  for (const [id, read] of Object.entries(asked)) byId(id).onsubmit = (event) => (event.preventDefault(), ask(read()));
  fixed.task.onchange = showTaskFields;
  ROLES.forEach(suggestNames);
  clauses.then((names) => fixed.clause.list.replaceChildren(...names.map((value) => el("option", { value }))));
}

export function fillForms(asked) {
  typed.value = asked?.question ?? "";
  if (!asked?.question) for (const name of FIELDS) fixed[name].value = asked?.query[name] ?? DEFAULTS[name] ?? "";
  showTaskFields();
}

// The same question, with a suggested party in place of the unknown name.
export function withName({ question, query }, unknown, entity) {
  if (question) {
    const changed = unknown ? question.replace(unknown, () => entity.name) : question;
    return { question: changed === question ? `Explore all contracts of ${entity.name}` : changed };
  }
  const field = ROLES.find((role) => query[role] === unknown) ?? "party";
  const into = field === "party" || entity.role === "other" ? "party" : entity.role;
  return { query: { ...query, [field]: null, [into]: entity.name } };
}

const filled = () => Object.fromEntries([...new FormData(byId("fixed"))].map(([name, value]) => [name, value.trim()]));

function showTaskFields() {
  byId("clause").hidden = fixed.clause.disabled = !CLAUSE_TASKS.includes(fixed.task.value);
  byId("within").hidden = fixed.within.disabled = fixed.task.value !== "due";
  byId("columns").hidden = fixed.columns.disabled = fixed.task.value !== "review";
}

function suggestNames(role) {
  const input = fixed[role];
  let waiting;
  const suggest = async () => {
    const name = input.value;
    const found = await get("api/entities", role === "party" ? { name } : { name, role }).catch(() => []);
    if (name === input.value) input.list.replaceChildren(...found.map((each) => el("option", { value: each.name, label: count(each.contracts, "contract") })));
  };
  input.onfocus = suggest;
  input.oninput = () => {
    clearTimeout(waiting);
    waiting = setTimeout(suggest, 120);
  };
}
