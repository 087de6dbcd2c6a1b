// Choosing examples, and showing each.

const PAGE = 50;
const EXCERPT = 260;
const UNLOCATED = "This run did not store the document separately, so this text is from the prompt:";

const named = (run, example, side) =>
  example[side].map((column) => (run.labels.length ? run.labels[column].label : String(column)));

// What became of one label in an example. A row that is wrong on another label can be right on this one.
function fate(run, example, label) {
  const [gold, given] = ["gold", "predicted"].map((side) => named(run, example, side).includes(label));
  return gold ? (given ? "right" : "missed") : given ? "extra" : "";
}

// For each value of Result: its words, its test, and whether it is offered. `other` is what the compared run made of a row.
function results({ run, label, given, others }) {
  const is = (...fates) => (example) => fates.includes(fate(run, example, label));
  const instead = (example) => (given === UNANSWERED ? !example.predicted.length : fate(run, example, given) === "extra");
  const where = (words, test) => [words, test, run.examples.some(test)];
  const lead = (example) => others?.get(example.id)?.lead;
  return {
    "": ["Right or wrong", () => true, true],
    right: ["Right", label ? is("right", "") : (example) => example.right, true],
    wrong: ["Wrong", label ? is("missed", "extra") : (example) => !example.right, true],
    missed: ["Missed", is("missed"), label],
    extra: ["Wrongly given", is("extra"), label],
    instead: [`Missed, and given ${given}`, (example) => is("missed")(example) && instead(example), label && given],
    differ: ["The two runs differ", (example) => others.has(example.id), others],
    better: ["Only this run is right", (example) => lead(example) > 0, others],
    worse: ["Only the other is right", (example) => lead(example) < 0, others],
    unanswered: where("Unanswered", (example) => example.method === "none"),
    cut: where("Incomplete reply", (example) => ["cut", "blank"].includes(example.outcome)),
    doubtful: where("Reading in doubt", (example) => example.doubtful),
    embedding: where("Read by embedding", (example) => example.method === "embedding"),
    truncated: where("Document truncated", (example) => example.truncated),
    review: where("To review", (example) => example.review),
    slipped: ["Accepted, and wrong", (example) => !example.review && !example.right, run.promised],
  };
}

const WITHIN = {
  "": ["Documents", (example) => [texts[example.document], ...(example.choices ?? []).map((at) => texts[at]), ...(example.fields ?? []).map(([, cell]) => cell)]],
  answers: ["Answers", (example) => [example.answer ?? ""]],
};

// A search ignores letter case and typography, such as curly quotes and ligatures, which a keyboard does not have.
const plain = (text) =>
  text.replace(/[‘’‚‛′ʼ`´]/g, "'").replace(/[“”„‟″«»]/g, '"').normalize("NFKC").replace(/[‐-―−]/g, "-")
    .replace(/[\u00ad\u200b]/g, "").replace(/İ/g, "i").toLowerCase().replace(/ς/g, "σ");
const spaced = (text) => text.normalize().replace(/\s+/g, " ").trim();
const folded = (text) => plain(spaced(text));

// Where the folded words start and end in a text, or null. Folding can change a character's length.
function locate(text, words) {
  const at = plain(text).indexOf(words);
  if (at < 0) return null;
  let [start, end, seen] = [0, 0, 0];
  for (const character of text) {
    if (seen >= at + words.length) break;
    if (seen <= at) start = end;
    seen += character < "\x80" ? 1 : plain(character).length;
    end += character.length;
  }
  return [start, end];
}

// Whether a label is a row's gold, or was given to it by this run or by the run that it is compared with.
function involves({ run, label, versus, others }, example) {
  const other = others?.get(example.id)?.example;
  return Boolean(fate(run, example, label) || (other && fate(versus, other, label)));
}

function matching(chosen) {
  const { run, label, result, within } = chosen;
  const [test, wanted] = [results(chosen)[result][1], folded(chosen.search)];
  const says = (example) => ((example.folded ??= {})[within] ??= WITHIN[within][1](example).map(folded)).some((text) => text.includes(wanted));
  const passed = run.examples.filter((example) => (!label || involves(chosen, example)) && test(example));
  const found = wanted ? passed.filter(says) : passed;
  const unread = wanted && !within ? passed.filter((example) => example.truncated && !says(example)).length : 0;
  const caveat = unread ? `. Not searched: the part that the model did not see of ${number(unread)} truncated document${unread > 1 ? "s" : ""}.` : "";
  const missed = label && result === "wrong" ? found.filter((example) => fate(run, example, label) === "missed") : null;
  const apart = missed ? `: ${number(missed.length)} missed, ${number(found.length - missed.length)} wrongly given` : "";
  const count = `${number(found.length)} of ${number(run.examples.length)} examples of ${run.title}${apart}${caveat}`;
  return { rows: [...new Set([...(missed ?? []), ...found])], count };
}

// The document's opening and, if the words searched for lie past it, the place where they are.
function excerpt(example, search) {
  const text = spaced(texts[example.document]);
  const [at, end] = (search && locate(text, search)) || [-1, -1];
  const upTo = (from, to) => text.slice(from, to) + (to < text.length ? "…" : "");
  if (at < 0) return upTo(0, EXCERPT);
  const before = at < EXCERPT ? text.slice(0, at) : `${text.slice(0, 100)} … ${text.slice(at - 80, at)}`;
  return [before, el("mark", {}, text.slice(at, end)), upTo(end, Math.max(EXCERPT, end + 80))];
}

function chips(run, example, side) {
  const other = example[side === "gold" ? "predicted" : "gold"];
  const name = (column) => (example.choices?.[column] === undefined ? run.labels[column]?.label : `${column + 1}. ${texts[example.choices[column]]}`);
  const made = example[side].map((column) => el("span", { className: other.includes(column) ? "" : "miss" }, name(column)));
  return el("dd", { className: "labels" }, made.length ? made : el("span", { className: "miss" }, UNANSWERED));
}

function answered(run, example, gold = true) {
  const labelled = run.labels.length > 0 || example.choices;
  return [
    labelled && gold && [el("dt", {}, "Gold"), chips(run, example, "gold")],
    labelled && [el("dt", {}, "Predicted"), chips(run, example, "predicted")],
    !run.trained && [el("dt", {}, "Raw answer"), el("dd", { className: "answer" }, (example.answer ?? "").trim())],
  ];
}

function remarks(example) {
  return [
    example.number ? `row ${example.number}` : `example ${example.id + 1}`,
    example.truncated && "document truncated",
    example.outcome !== "ok" && `answer ${example.outcome === "cut" ? "incomplete" : example.outcome}`,
    example.contradictory && "contradictory",
    example.method === "embedding" ? `by embedding, ${example.similarity?.toFixed(2)}` : example.rule && `rule: ${example.rule}`,
    example.doubtful && "reading in doubt",
    example.confidence && `confidence ${example.confidence}`,
    example.review && `to review: ${example.review}`,
  ].filter(Boolean).map((words) => el("small", {}, words));
}

const verdict = (example) => (example.right ? "Right" : example.credit ? `${percent(example.credit)}% right` : "Wrong");

function card(example, { run, label, versus, others, search, within }) {
  const own = label ? { "": "Right", right: "Right", missed: "Missed", extra: "Wrongly given" }[fate(run, example, label)] : verdict(example);
  const other = others?.get(example.id)?.example;
  const otherGold = other && `${named(versus, other, "gold")}` !== `${named(run, example, "gold")}`;
  const fields = (example.fields ?? []).map(([name, cell]) => [el("dt", {}, name), el("dd", {}, cell)]);
  const whole = el("details", {}, el("summary", {}, run.trained ? "Document" : "Prompt"));
  whole.ontoggle = () => whole.children[1] || whole.append(el("pre", { tabIndex: 0 }, example.prompt.map((at) => texts[at]).join("")));
  return el("li", { className: `example ${own === "Right" ? "right" : "wrong"}`, tabIndex: -1 },
    el("p", { className: "remarks" }, el("b", {}, own), remarks(example)),
    el("div", {},
      !example.located && el("small", {}, example.prompt.length ? UNLOCATED : "The file of answers has no text."),
      el("p", { className: "excerpt" }, excerpt(example, within ? "" : folded(search))),
      fields.length > 0 && el("dl", { className: "fields" }, fields)),
    el("div", {},
      el("dl", {}, answered(run, example)),
      other && el("div", { className: "other" }, el("small", {}, `${versus.name}: ${verdict(other).toLowerCase()}`), el("dl", {}, answered(versus, other, otherGold)))),
    example.prompt.length > 0 && whole);
}
