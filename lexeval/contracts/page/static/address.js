// The address holds the whole view, so that Back, a reload and a link all give the same one.

export const FIELDS = ["task", "clause", "fund", "trust", "custodian", "party", "within", "columns"];
const PLAIN = ["offset", "contract", "cited", "start", "end", "dates", "as_of"];

function readQuestion(parts) {
  if (parts.has("q")) return { question: parts.get("q") };
  return parts.has("task") ? { query: Object.fromEntries(FIELDS.filter((name) => parts.get(name)).map((name) => [name, parts.get(name)])) } : null;
}

const writeQuestion = ({ question, query }) =>
  new URLSearchParams(query ? FIELDS.filter((name) => query[name]).map((name) => [name, query[name]]) : { q: question });

// `after` lists the questions that this one may refer to, oldest first.
export function view() {
  const parts = new URLSearchParams(location.hash.slice(1));
  const after = parts.getAll("after").map((each) => readQuestion(new URLSearchParams(each))).filter(Boolean);
  return { asked: readQuestion(parts), after, ...Object.fromEntries(PLAIN.map((name) => [name, parts.get(name)])) };
}

function address(changes) {
  const next = { ...view(), ...changes };
  const parts = next.asked ? writeQuestion(next.asked) : new URLSearchParams();
  for (const each of next.after) parts.append("after", writeQuestion(each));
  for (const name of PLAIN) if (next[name]) parts.set(name, next[name]);
  return `#${parts}`;
}

export const amend = (changes) => history.replaceState(null, "", address(changes));

// `fresh` is set only when the user asks a question. Nothing else may cost money.
export function go(changes, { fresh = false } = {}) {
  if (address(changes) !== address({})) history.pushState(null, "", address(changes));
  dispatchEvent(new CustomEvent("moved", { detail: { fresh } }));
}

export function onMove(show) {
  addEventListener("moved", (event) => show(event.detail));
  addEventListener("popstate", () => show({}));
}

export const NO_CONTRACT = { contract: null, cited: null, start: null, end: null };

export const ask = (asked, after) => go({ asked, after, offset: null, ...NO_CONTRACT }, { fresh: true });

export const cite = ({ contract_id, start, end }) => go({ contract: contract_id, cited: end ? contract_id : null, start, end });

// The question in the address, as the server takes it.
export function posed() {
  const { asked, after, offset, as_of } = view();
  return asked && { ...asked, after, as_of, offset: Math.max(parseInt(offset) || 0, 0) };
}
