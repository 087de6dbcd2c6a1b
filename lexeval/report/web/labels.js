// A run's labels and confusions. Each leads to its examples.

const COLUMNS = { label: "Label", f1: "F1", precision: "Precision", recall: "Recall", support: "Gold", predicted: "Given" };
const MOST_IN_MATRIX = 15;
const MOST_CONFUSIONS = 100;

const occurring = (run) => run.labels.filter((score) => score.support || score.predicted);

function rowsLink(run, words, parts, ariaLabel = null) {
  const href = address({ task: run.task.title, run: runKey(run), ...parts, at: "examples" });
  return run.examples.length ? el("a", { href, ariaLabel }, words) : words;
}

function showLabels(run, sort) {
  const key = Object.hasOwn(COLUMNS, sort.replace("-", "")) ? sort.replace("-", "") : "support";
  const down = sort !== key;
  const order = (a, b) => (key === "label" ? a.label.localeCompare(b.label) : a[key] - b[key]);
  const scores = occurring(run).sort((a, b) => (down ? order(b, a) : order(a, b)) || b.support - a.support);
  const header = Object.entries(COLUMNS).map(([name, words]) => {
    const falling = name === key ? !down : ["support", "predicted"].includes(name);
    const onclick = () => {
      go({ sort: falling ? `-${name}` : name, at: "errors" });
      byId(`sort-${name}`).focus();
      byId("labels").scrollTop = 0;
    };
    return el("button", { type: "button", id: `sort-${name}`, onclick }, words);
  });
  const rows = scores.map((score) => [
    rowsLink(run, score.label, { label: score.label, result: score.f1 < 1 ? "wrong" : "" }),
    [percent(score.f1), el("small", { className: "interval" }, ` [${score.f1_ci.map(percent).join(", ")}]`)],
    percent(score.precision), percent(score.recall), number(score.support), number(score.predicted),
  ]);
  byId("labels").replaceChildren(table(header, rows));
  byId(`sort-${key}`).parentElement.ariaSort = down ? "descending" : "ascending";
}

function showConfusions(run) {
  const small = run.kind !== "multi" && occurring(run).length <= MOST_IN_MATRIX;
  const link = (label, given, count) => rowsLink(run, number(count), { label, given }, `${label} given as ${given}: ${count}`);
  const list = () => [
    table(["Gold → given", "Examples"], run.confusions.slice(0, MOST_CONFUSIONS).map(([label, given, count]) =>
      [rowsLink(run, `${label} → ${given}`, { label, given }), number(count)])),
    ...notes(run.confusions.length > MOST_CONFUSIONS ? [`These are the most common of ${number(run.confusions.length)} confusions.`] : []),
  ];
  byId("confusions").replaceChildren(...(!run.confusions.length ? notes(["None."]) : small ? [matrix(run, link)] : list()));
}

function matrix(run, link) {
  const names = occurring(run).map((score) => score.label);
  if (run.confusions.some(([, given]) => given === UNANSWERED)) names.push(UNANSWERED);
  const rows = run.labels.filter((score) => score.support).map(({ label, recall, support }) => {
    const cell = (given) => {
      const [hits, confused] = [Math.round(recall * support), run.confusions.find((each) => each[0] === label && each[1] === given)];
      const count = given === label ? hits : confused?.[2];
      if (!count) return "";
      const made = el("span", { className: given === label ? "hit" : "" }, confused ? link(...confused) : rowsLink(run, number(hits), { label, result: "right" }));
      made.style.setProperty("--share", `${8 + (30 * count) / support}%`);
      return made;
    };
    return [label, ...names.map(cell)];
  });
  return Object.assign(table(["Gold ↓ given →", ...names.map((name) => el("span", {}, name))], rows), { className: "matrix" });
}
