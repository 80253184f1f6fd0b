// The mouse, the keyboard and the buttons.

const ZOOM = 1.3;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

document.documentElement.classList.add("scripted");

document.addEventListener("DOMContentLoaded", () => {
  if (!byId("canvas")) return;
  const explorer = new Explorer(byId("canvas"), readModel(JSON.parse(byId("scene").textContent)));
  setUpCanvas(explorer);
  setUpTools(explorer);
  setUpLinks(explorer);
  if (byId("curve")) setUpCurve(explorer, byId("curve"));
});

function setUpCanvas(explorer) {
  const { canvas, camera, model } = explorer;
  let first;
  canvas.addEventListener("click", ({ target, detail }) => {
    const box = model.boxes[target.closest(".box")?.dataset.box];
    const isSign = !!target.closest(".sign");
    if (detail < 2) first = isSign ? null : box;
    if (detail === 2 && first) explorer.toggle(first);
    else if (detail < 2 && isSign) explorer.toggle(box);
    else if (detail < 2) explorer.select(box);
  });
  const toggle = () =>
    explorer.selection && explorer.toggle(explorer.picture.standIn(explorer.selection.box));
  const actions = {
    Enter: toggle,
    " ": toggle,
    "+": () => camera.zoom(ZOOM),
    "=": () => camera.zoom(ZOOM),
    "-": () => camera.zoom(1 / ZOOM),
    0: () => explorer.fit(),
  };
  canvas.addEventListener("keydown", (event) => {
    const direction = DIRECTIONS[event.key];
    if (event.ctrlKey || event.metaKey || event.altKey || !(direction || actions[event.key]))
      return;
    event.preventDefault();
    if (!direction) actions[event.key]();
    else if (event.shiftKey) camera.pan(-80 * direction[0], -80 * direction[1]);
    else explorer.move(direction);
  });
}

function setUpTools(explorer) {
  const { camera, model } = explorer;
  const actions = {
    critical: () => explorer.mark("Critical path", model.critical),
    unfold: () => explorer.unfoldLevel(),
    fold: () => explorer.foldLevel(),
    in: () => camera.zoom(ZOOM),
    out: () => camera.zoom(1 / ZOOM),
    fit: () => explorer.fit(),
  };
  for (const id in actions) byId(id)?.addEventListener("click", actions[id]);
  const field = byId("search");
  field.addEventListener("input", () => {
    if (field.value.trim()) explorer.mark("Found", search(model.steps, field.value));
    else explorer.clear();
  });
  // Enter goes through what is marked.
  field.addEventListener("keydown", ({ key, shiftKey }) => {
    const { marked, selection } = explorer;
    if (key !== "Enter" || !marked.length) return;
    const at = marked.indexOf(selection?.step);
    explorer.goTo(marked.at(shiftKey ? Math.max(at, 0) - 1 : (at + 1) % marked.length));
  });
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") explorer.reset();
    if (event.key !== "/" || event.target === field) return;
    event.preventDefault();
    field.focus();
    field.select();
  });
}

// Findings, and the names in the tables.
function setUpLinks(explorer) {
  const { model } = explorer;
  for (const card of document.querySelectorAll("[data-finding]")) {
    card.addEventListener("click", (event) => {
      if (event.composedPath().some((each) => each.matches?.(".steps"))) return;
      if (card.querySelector(".steps")) explorer.clear();
      else explorer.mark("", model.findings[card.dataset.finding], card);
    });
  }
  // The row whose name is no block's holds the nodes outside all blocks.
  const members = {
    operator: (name) => model.steps.filter((step) => step.op === name),
    block(name) {
      const found = model.steps.filter((step) => `${step.block}/`.startsWith(`${name}/`));
      return found.length ? found : model.steps.filter((step) => !step.block);
    },
  };
  document.addEventListener("click", ({ target }) => {
    const { step, kind } = target.dataset;
    const name = target.textContent;
    if (step) explorer.goTo(model.steps[step]);
    else if (kind) explorer.mark(name, members[kind](name));
    else return;
    explorer.canvas.scrollIntoView({ block: "nearest" });
  });
}

function setUpCurve(explorer, curve) {
  const steps = curve.dataset.steps.split(",").map((index) => explorer.model.steps[index]);
  const sizes = curve.dataset.sizes.split(",");
  let chosen = Number(curve.getAttribute("aria-valuenow"));
  const within = (bar) => Math.max(0, Math.min(steps.length - 1, bar));
  const barAt = ({ clientX }) => {
    const { left, width } = curve.getBoundingClientRect();
    return within(Math.floor(((clientX - left) / width) * steps.length));
  };
  function point(bar) {
    const reading = `${sizes[bar]} at ${steps[bar].name}`;
    curve.querySelector(".cursor").setAttribute("transform", `translate(${bar})`);
    curve.setAttribute("aria-valuetext", reading);
    byId("reading").textContent = reading;
  }
  function choose(bar) {
    point((chosen = within(bar)));
    curve.setAttribute("aria-valuenow", chosen);
    explorer.goTo(steps[chosen]);
  }
  curve.addEventListener("pointermove", (event) => point(barAt(event)));
  curve.addEventListener("pointerleave", () => point(chosen));
  curve.addEventListener("click", (event) => choose(barAt(event)));
  curve.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1, Enter: 0, Home: -Infinity, End: Infinity }[
      event.key
    ];
    if (step === undefined) return;
    event.preventDefault();
    choose(chosen + step);
  });
  point(chosen);
}
