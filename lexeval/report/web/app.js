// Showing what the address holds.

const runs = tasks.flatMap((task) =>
  task.runs.map((run) => Object.assign(run, { task, title: tasks.length > 1 ? `${run.name} on ${task.title}` : run.name })));
const drawn = {};
let listed, typing;
// The list in which a key is down, and the address that the last key in that list led to.
let keyed, stepped;

// Draw a part only if what it shows has changed, so that it keeps its focus and its scrolling.
function redraw(part, key, draw) {
  if (drawn[part] !== (drawn[part] = JSON.stringify(key))) draw();
}

// The address, as far as this report has what it names.
function choice() {
  const asked = view();
  const ofTask = runs.filter((each) => !asked.task || each.task.title === asked.task);
  const run = asked.run ? findRun(KEY_ID.test(asked.run) ? runs : ofTask, asked.run) : ofTask[0];
  const shown = (key) => key.replace(KEY_ID, (id) => ` (the run with id ${id.slice(1)})`);
  if (!run) return { ...read("#"), run: runs[0], missing: [shown(asked.run), asked.task].filter(Boolean).join(" on ") };
  const versus = findRun(run.task.runs.filter((each) => each !== run), asked.versus);
  const pair = versus && run.task.pairs.find(({ systems }) => systems.includes(run.system) && systems.includes(versus.system));
  const label = [run, versus].flatMap((each) => each?.labels ?? []).some((score) => score.label === asked.label) ? asked.label : "";
  const chosen = { ...asked, run, versus, pair, label, others: pair && differing(pair, versus), within: asked.within === "answers" ? "answers" : "" };
  const result = asked.given ? "instead" : asked.result;
  const offered = results(chosen)[result];
  // A filter that no row of this run passes still holds, but one that needs a label or a second run does not.
  chosen.result = offered?.[2] || offered?.[2] === false ? result : "";
  return { ...chosen, missing: (!versus && shown(asked.versus)) || (!label && asked.label) };
}

function differing(pair, versus) {
  const theirs = new Map(versus.examples.map((example) => [example.id, example]));
  const ours = pair.systems[1] === versus.system;
  return new Map(pair.differing.map(([a, b, lead]) => (ours ? [a, { example: theirs.get(b), lead }] : [b, { example: theirs.get(a), lead: -lead }])));
}

function showPair({ run, versus, pair }) {
  const cell = (words) => words.split(/(?= \[)/).map((part, i) => (i ? el("small", { className: "interval" }, part) : part));
  const tested = pair && [
    el("h3", {}, pair.table.title),
    el("div", { className: "scroll" }, table(pair.table.header, pair.table.rows.map((row) => row.map(cell)))),
    ...notes(pair.table.notes),
  ];
  byId("pair").replaceChildren(...(tested ?? notes(versus ? [`${run.name} and ${versus.name} have no example in common.`] : [])));
}

function showFilters(chosen) {
  const { run, versus, label, result } = chosen;
  const rivals = run.task.runs.filter((each) => each !== run).map((each) => [runKey(each), each.name]);
  const labels = new Set([...occurring(run), ...(versus ? occurring(versus) : [])].map((score) => score.label));
  if (label) labels.add(label);
  const offered = Object.entries(results(chosen)).filter(([value, [, , offer]]) => offer || value === result);
  fill("run", runs.map((each, place) => [place, each.title]), runs.indexOf(run));
  fill("versus", [["", "No other run"], ...rivals], runKey(versus) ?? "");
  fill("label", [["", "Any label"], ...[...labels].map((name) => [name, name])], label);
  fill("result", offered.map(([value, [words]]) => [value, words]), result);
  fill("within", Object.entries(WITHIN).map(([value, [words]]) => [value, words]), chosen.within);
  if (!typing) byId("search").value = chosen.search;
}

function show() {
  const chosen = choice();
  const { run, versus, missing } = chosen;
  const place = runs.indexOf(run);
  Object.assign(byId("missing"), { hidden: !missing, textContent: `The address names ${missing}, which this report does not have.` });
  showFilters(chosen);
  redraw("run", place, () => {
    byId("about").replaceChildren(...notes(run.notes));
    byId("by-label").hidden = !run.labels.length;
    showConfusions(run);
  });
  redraw("labels", [place, chosen.sort], () => showLabels(run, chosen.sort));
  redraw("pair", [place, versus?.system], () => showPair(chosen));
  redraw("rows", [place, versus?.system, ...["label", "result", "given", "search", "within"].map((key) => chosen[key])], () => {
    listed = matching(chosen);
    byId("count").textContent = listed.count;
    byId("list").replaceChildren();
  });
  const [list, size] = [byId("list"), Math.max(parseInt(chosen.rows) || 0, PAGE)];
  for (const example of listed.rows.slice(list.children.length, size)) list.append(card(example, chosen));
  byId("more").hidden = list.children.length >= listed.rows.length;
}

// Every change names its run, so that the address means the same in a report that has gained runs.
function change(changes, how) {
  const { run, versus, label, result, given } = choice();
  go({ task: run.task.title, run: runKey(run), versus: runKey(versus), label, result: given ? "" : result, rows: "", at: "examples", ...changes }, how);
}

// Keys move through a list one option at a time, and Back undoes all those moves at once.
function onChoice(id, changesFor) {
  const box = byId(id);
  box.onkeydown = () => (keyed = box);
  box.onkeyup = box.onpointerdown = () => (keyed = null);
  box.onblur = () => (keyed = stepped = null);
  box.onchange = () => {
    change(changesFor(box.value), { replace: keyed === box && stepped === location.hash });
    stepped = keyed === box ? location.hash : null;
  };
}

// The links that were written with the page name their runs without ids.
function addIdsToLinks() {
  for (const link of document.querySelectorAll('a[href*="run="]')) {
    const parts = read(link.hash);
    const ofTask = runs.filter((each) => each.task.title === parts.task);
    const key = (name) => runKey(findRun(ofTask, name)) ?? name;
    link.href = address({ ...parts, run: key(parts.run), versus: key(parts.versus) });
  }
}

function search() {
  clearTimeout(typing);
  typing = null;
  const words = byId("search").value;
  if (words !== view().search) change({ search: words }, { replace: Boolean(words && view().search) });
}

onChoice("run", (place) => {
  const [run, now] = [runs[place], choice()];
  const versus = run.task === now.run.task && now.versus && runKey(now.versus === run ? now.run : now.versus);
  const kept = run.labels.some((score) => score.label === now.label) ? {} : { label: "", given: "" };
  return { task: run.task.title, run: runKey(run), versus, ...kept, at: "errors" };
});
onChoice("versus", (versus) => ({ versus, result: versus && "differ", given: "", at: "errors" }));
onChoice("label", (label) => ({ label, given: "" }));
onChoice("result", (result) => ({ result, given: "" }));
onChoice("within", (within) => ({ within }));
byId("search").onchange = search;
byId("search").oninput = () => (clearTimeout(typing), (typing = setTimeout(search, 120)));
byId("more").onclick = () => {
  const shown = byId("list").children.length;
  change({ rows: shown + PAGE }, { replace: true });
  byId("list").children[shown].focus();
};
addIdsToLinks();
onMove(show);
