// What is unfolded, marked and selected.

const MOST_REVEALED = 120;
const MOST_UNFOLDED = 1000;
const MOST_EDGES = 100;

const byId = (id) => document.getElementById(id);

class Explorer {
  marked = [];
  selection = null;

  constructor(canvas, model) {
    for (const id of ["plain", "critical", "needs", "users"]) {
      const size = { markerWidth: 7, markerHeight: 7, markerUnits: "userSpaceOnUse" };
      const marker = shape(canvas, "marker", {
        id: `tip-${id}`,
        refX: 7,
        refY: 3.5,
        orient: "auto",
        ...size,
      });
      shape(marker, "path", { d: "M0 0L7 3.5L0 7z" });
    }
    const layer = shape(canvas, "g", { id: "layer" });
    this.canvas = canvas;
    this.model = model;
    this.isMeasured = model.steps.some((step) => step.facts[2]);
    this.camera = new Camera(canvas, layer);
    this.picture = new Picture(layer, model.root);
    this.open = new Set(model.open);
    this.draw();
    this.camera.fit([this.placeOf(model.root.members[0]), this.placeOf(model.root)], READABLE);
  }

  placeOf(box) {
    return this.picture.places.get(this.picture.standIn(box));
  }

  fit() {
    this.camera.fit([this.placeOf(this.model.root)]);
  }

  draw() {
    this.picture.draw(this.open);
    this.highlight();
  }

  // Its top stays where it was on the screen.
  toggle(box) {
    if (!box.members.length) return;
    const before = this.placeOf(box);
    if (!this.open.delete(box)) this.open.add(box);
    this.draw();
    const after = this.placeOf(box);
    const right = before.x + before.width / 2 - after.x - after.width / 2;
    this.camera.pan(right * this.camera.scale, (before.y - after.y) * this.camera.scale);
    if (!this.open.has(box) && this.camera.scale >= READABLE) this.camera.show(after);
  }

  // Unfold as many of these as there is room for, costliest first.
  unfoldLevel() {
    let count = this.picture.places.size;
    const folded = [...this.picture.places.keys()].filter(
      (box) => box.members.length && !this.open.has(box),
    );
    for (const box of folded.sort((a, b) => b.heat - a.heat)) {
      count += box.members.length;
      if (count <= MOST_UNFOLDED) this.open.add(box);
    }
    this.draw();
    this.fit();
  }

  foldLevel() {
    const shown = [...this.open].filter((box) => this.picture.places.has(box));
    const deepest = Math.max(1, ...shown.map((box) => around(box).length));
    this.open = new Set(shown.filter((box) => around(box).length < deepest));
    this.draw();
    this.fit();
  }

  // Unfold towards these steps, level by level while the picture stays small.
  mark(title, steps, finding) {
    this.clear();
    this.marked = steps;
    const list = stepList(steps, (step) => this.goTo(step));
    if (finding) {
      finding.querySelector("button").setAttribute("aria-pressed", true);
      finding.append(list);
    } else {
      const close = () => this.reset();
      byId("marked").append(heading(`${title}: ${counted(steps.length, "node")}`, close), list);
      byId("marked").parentNode.scrollTop = 0;
    }
    if (!steps.length) return;
    const holders = reached(
      steps.map((step) => step.home.parent),
      (box) => (box.parent ? [box.parent] : []),
    );
    this.open = new Set();
    let level = [this.model.root];
    for (let count = 0; level.length;) {
      const members = level.flatMap((box) => box.members);
      count += members.length;
      if (count > MOST_REVEALED && level.length > 1) break;
      for (const box of level) this.open.add(box);
      level = members.filter((box) => holders.has(box));
    }
    this.draw();
    const boxes = new Set(steps.map((step) => this.picture.standIn(step.home)));
    this.camera.fit(
      [...boxes].map((box) => this.placeOf(box)),
      0.6,
    );
  }

  clear() {
    this.marked = [];
    byId("marked").replaceChildren();
    document.querySelector(".finding .steps")?.remove();
    document.querySelector("[aria-pressed=true]")?.setAttribute("aria-pressed", false);
    this.select(null);
  }

  reset() {
    byId("search").value = "";
    this.clear();
    this.canvas.focus({ preventScroll: true });
  }

  goTo(step) {
    const needed = around(step.home);
    if (this.picture.places.size > MOST_UNFOLDED) this.open.clear();
    for (const box of needed) this.open.add(box);
    this.picture.draw(this.open);
    this.select(step.home, step);
    this.camera.show(this.placeOf(step.home));
  }

  select(box, step = box?.step) {
    const details = byId("details");
    const hadFocus = details.contains(document.activeElement);
    details.replaceChildren();
    this.selection = box && { box, step, ...relativesOf(box, step) };
    if (box) {
      const goTo = (other) => this.goTo(other);
      details.append(
        heading(step?.name ?? box.name, () => this.select(null)),
        facts(box, step, this.isMeasured),
        relation("needs", "Needs", this.selection.needs, goTo),
        relation("users", "Needed by", this.selection.users, goTo),
      );
      if (step?.carried.length)
        details.append(element("h3", "From the pass before"), stepList(step.carried, goTo));
      details.parentNode.scrollTop = 0;
    }
    if (hadFocus) (details.querySelector("button") ?? this.canvas).focus({ preventScroll: true });
    this.highlight();
  }

  highlight() {
    const { picture, selection } = this;
    const counts = (steps) => {
      const found = new Map();
      for (const step of steps) {
        const box = picture.standIn(step.home);
        found.set(box, (found.get(box) ?? 0) + 1);
      }
      return found;
    };
    const marked = counts(this.marked);
    const sides = {
      needs: counts(selection?.needs.all ?? []),
      users: counts(selection?.users.all ?? []),
    };
    const selected = selection && picture.standIn(selection.box);
    picture.overlay.replaceChildren();
    for (const [box, { element, x, y, width }] of picture.places) {
      if (!element) continue;
      element.classList.toggle("marked", marked.has(box));
      element.classList.toggle("selected", box === selected);
      element.classList.toggle("inside", !!selected && around(box).includes(selected));
      for (const side in sides) element.classList.toggle(side, sides[side].has(box));
      if (marked.has(box) && box.members.length && !this.open.has(box)) {
        shape(
          picture.overlay,
          "text",
          { class: "count", x: x + width - 3, y: y + 4 },
          marked.get(box),
        );
      }
    }
    this.canvas.classList.toggle("has-selection", !!selection);
    for (const side of selection ? ["needs", "users"] : []) {
      for (const other of [...counts(selection[side].direct).keys()].slice(0, MOST_EDGES)) {
        const [tail, head] = side === "needs" ? [other, selected] : [selected, other];
        if (other !== selected && other.parent !== selected.parent)
          picture.drawEdge(tail, head, side);
      }
    }
  }

  // Select the nearest box in a direction, or at first the one nearest to the canvas's middle.
  move([right, down]) {
    const { camera, canvas, picture } = this;
    const centre = (box) => {
      const { x, y, width } = this.placeOf(box);
      return [x + width / 2, y];
    };
    const [x, y] = this.selection
      ? centre(this.selection.box)
      : [
          (canvas.clientWidth / 2 - camera.x) / camera.scale,
          (canvas.clientHeight / 2 - camera.y) / camera.scale,
        ];
    let best = [Infinity];
    for (const box of picture.places.keys()) {
      const [dx, dy] = [centre(box)[0] - x, centre(box)[1] - y];
      const ahead = dx * right + dy * down;
      const distance = Math.abs(dx) * (right ? 1 : 0.5) + Math.abs(dy) * (right ? 8 : 1);
      if (box.parent && (ahead > 1 || !this.selection) && distance < best[0])
        best = [distance, box];
    }
    if (!best[1]) return;
    this.select(best[1]);
    camera.show(this.placeOf(best[1]));
  }
}

// An input or an output that is no node counts by the nodes at it.
function relativesOf(box, step) {
  if (step || box.members.length) return relatives(step ? [step] : stepsIn(box));
  const found = { needs: { direct: [], all: new Set() }, users: { direct: [], all: new Set() } };
  const side = box.kind === "input" ? "users" : "needs";
  const own = reached(box.ends, (end) => end.inner);
  found[side] = { direct: box.ends, all: new Set([...own, ...relatives(box.ends)[side].all]) };
  return found;
}
