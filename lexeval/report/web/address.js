// The address holds the whole view, so that Back, a reload and a link all give the same one.

const KEYS = ["task", "run", "versus", "label", "result", "given", "search", "within", "sort", "rows", "at"];

function read(hash) {
  const parts = new URLSearchParams(hash.includes("=") ? hash.slice(1) : { at: hash.slice(1) });
  return Object.fromEntries(KEYS.map((key) => [key, parts.get(key) ?? ""]));
}

const view = () => read(location.hash);
const address = (parts) => `#${new URLSearchParams(KEYS.filter((key) => parts[key]).map((key) => [key, parts[key]]))}`;

// A run's name can pass to another run when the report gains one, so the address has the run's id too.
const runKey = (run) => run && `${run.system}~${run.id}`;
const KEY_ID = /~[0-9a-f]{8}$/;

function findRun(runs, key) {
  const id = key.match(KEY_ID)?.[0].slice(1);
  return runs.find((run) => runKey(run) === key) ?? runs.find((run) => (id ? run.id === id : run.system === key));
}

// With `replace`, Back skips the change. Otherwise each typed letter would be a step.
function go(changes, { replace = false } = {}) {
  const next = address({ ...view(), ...changes });
  if (next !== address(view())) history[replace ? "replaceState" : "pushState"]({}, "", next);
  dispatchEvent(new Event("moved"));
}

function arrive() {
  const target = byId(view().at);
  if (!target) return;
  Object.assign(target, { open: true, tabIndex: -1 }).focus({ preventScroll: true });
  // Examples that lie beside the labels are already in view.
  const { top } = target.getBoundingClientRect();
  if (target.id !== "examples" || top < 0 || top > innerHeight / 2) target.scrollIntoView();
}

function follow(event) {
  const link = event.target.closest("a");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  go(link.hash.includes("=") ? { ...read(link.hash), sort: view().sort } : { at: link.hash.slice(1) });
  arrive();
}

function onMove(show) {
  // An entry of the history that has a state was seen before, and the browser brings back its place on the page.
  const opened = () => {
    show();
    if (!history.state) arrive();
    history.replaceState({}, "");
  };
  addEventListener("moved", show);
  addEventListener("popstate", opened);
  addEventListener("click", follow);
  opened();
}
