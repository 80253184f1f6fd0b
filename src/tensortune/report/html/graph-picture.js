// The picture. Only unfolded boxes have elements for their members.
//
// Graphviz placed each box's members while they were folded. To unfold one, both axes are
// stretched where it lies. A stretch never brings two points closer, so nothing comes to overlap.

const MARGIN = 12;
const TITLE = 26;

function shape(parent, name, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const key in attributes) element.setAttribute(key, attributes[key]);
  if (text) element.textContent = text;
  return parent.appendChild(element);
}

// Each need is [centre, folded size, unfolded size].
function stretch(needs) {
  const ramps = [];
  const moved = (at) =>
    ramps.reduce(
      (sum, [from, size, extra]) => sum + extra * Math.min(1, Math.max(0, (at - from) / size)),
      at,
    );
  for (const [centre, size, wanted] of needs) {
    const from = centre - size / 2;
    const extra = wanted - (moved(from + size) - moved(from));
    if (extra > 0) ramps.push([from, size, extra]);
  }
  return {
    moved,
    middle: (centre, size) => (moved(centre - size / 2) + moved(centre + size / 2)) / 2,
  };
}

class Picture {
  constructor(layer, root) {
    this.layer = layer;
    this.root = root;
  }

  // `places` then has, for each box that is drawn, its `x`, `y`, `width`, `height` and `element`.
  draw(open) {
    this.open = open;
    this.places = new Map();
    this.layer.replaceChildren();
    Object.assign(this.measure(this.root), { x: 0, y: 0 });
    this.drawMembers(this.root, this.layer);
    this.overlay = shape(this.layer, "g", { class: "overlay" });
  }

  // The box that stands for this one: itself, or the folded one that hides it.
  standIn(box) {
    while (!this.places.has(box)) box = box.parent;
    return box;
  }

  measure(box) {
    const place = { width: box.width, height: box.height };
    this.places.set(box, place);
    if (!this.open.has(box)) return place;
    const { size, centres } = box.layout;
    const inner = box.members.map((member) => this.measure(member));
    const axis = (index, key) =>
      stretch(box.members.map((member, at) => [centres[at][index], member[key], inner[at][key]]));
    place.across = axis(0, "width");
    place.down = axis(1, "height");
    const width = place.across.moved(size[0]);
    const title = box.label.length * 7.3 + box.note.length * 6.4 + 24;
    place.width = Math.max(width, title) + 2 * MARGIN;
    place.height = place.down.moved(size[1]) + TITLE + MARGIN;
    place.indent = (place.width - width) / 2;
    return place;
  }

  pointIn(box, [x, y]) {
    const place = this.places.get(box);
    return [place.x + place.indent + place.across.moved(x), place.y + TITLE + place.down.moved(y)];
  }

  drawMembers(box, parent) {
    const outer = this.places.get(box);
    box.members.forEach((member, at) => {
      const place = this.places.get(member);
      const [x, y] = box.layout.centres[at];
      place.x = outer.x + outer.indent + outer.across.middle(x, member.width) - place.width / 2;
      place.y = outer.y + TITLE + outer.down.middle(y, member.height) - place.height / 2;
    });
    for (const wire of box.layout.wires) this.drawWire(box, wire, parent);
    for (const member of box.members) {
      this.drawBox(member, parent);
      if (this.open.has(member)) this.drawMembers(member, parent);
    }
  }

  drawBox(box, parent) {
    const place = this.places.get(box);
    const { x, y, width, height } = place;
    const isOpen = this.open.has(box);
    const state = isOpen ? "open" : `heat-${box.heat} ${box.isCritical ? "critical" : ""}`;
    const element = shape(parent, "g", {
      class: `box ${box.kind} ${state}`,
      transform: `translate(${x} ${y})`,
      "data-box": box.id,
    });
    shape(element, "title", {}, box.step?.name ?? box.name);
    shape(element, "rect", { class: "frame", width, height, rx: /put$/.test(box.kind) ? 20 : 6 });
    const start = box.members.length ? 24 : 10;
    const label = shape(element, "text", { class: "name", x: start, y: 17 }, box.label);
    if (isOpen) shape(label, "tspan", { class: "about", dx: 8 }, box.note);
    else shape(element, "text", { class: "about", x: start, y: 32 }, box.note);
    if (box.members.length) {
      const sign = shape(element, "g", { class: "sign" });
      shape(sign, "rect", { width: 22, height: isOpen ? 26 : 40 });
      shape(sign, "path", { d: isOpen ? "M8 13h9" : "M8 20h9M12.5 15.5v9" });
    }
    place.element = element;
  }

  // Where a wire's end lies in its stretched row, and where it meets the member in that row.
  meeting(box, at, point, next, port) {
    const member = box.members[at];
    if (!member) return [this.pointIn(box, point), this.pointIn(box, point)];
    const { x, y, width, height, indent, across } = this.places.get(member);
    const [centreX, centreY] = box.layout.centres[at];
    const isOpen = this.open.has(member);
    const right = 0.5 + (point[0] - centreX) / member.width;
    let down = 0.5 + (point[1] - centreY) / member.height;
    if (Math.abs(down - 0.5) > 0.45) down = Math.round(down);
    else if (isOpen) down = next[1] > point[1] ? 1 : 0;
    const gate = isOpen && down === (port === EXIT ? 1 : 0) && member.layout.centres[port];
    const met = [x + (gate ? indent + across.moved(gate[0]) : right * width), y + down * height];
    const edge = this.pointIn(box, [centreX, centreY + (down - 0.5) * member.height])[1];
    return [[met[0], down % 1 ? met[1] : edge], met];
  }

  drawWire(box, [tail, head, flow, route], parent) {
    const side = (at, sign) => {
      const [x, y] = box.layout.centres[at];
      return [x, y + (sign * (box.members[at]?.height ?? 0)) / 2];
    };
    const folded = route ?? bow(side(tail, 1), side(head, -1));
    const points = folded.map((point) => this.pointIn(box, point));
    // Within a row that has grown it runs straight down, clear of the unfolded boxes there.
    const [start, end] = [
      [tail, 0, 1, EXIT],
      [head, -1, -2, ENTRY],
    ].map(([at, outer, inner, port]) => {
      const [edge, met] = this.meeting(box, at, folded.at(outer), folded.at(inner), port);
      for (const axis of [0, 1]) {
        points.at(inner)[axis] += (edge[axis] - points.at(outer)[axis]) * (2 / 3);
        points.at(outer)[axis] = edge[axis];
      }
      return met;
    });
    const lead = Math.abs(end[1] - points.at(-1)[1]) > 1 ? `L${end}` : "";
    const exit = head === EXIT ? `v${MARGIN}` : "";
    const path = `M${start}L${points[0]}C${points.slice(1).join(" ")}${lead}${exit}`;
    const classes = [
      flow & FLOW.back ? "back" : flow & FLOW.data ? "" : "control",
      flow & FLOW.critical ? "critical" : "",
      route ? "" : "unrouted",
      head === EXIT ? "" : "arrow",
    ];
    shape(parent, "path", { class: `wire ${classes.join(" ")}`, d: path });
  }

  // Wires meet an unfolded box at one point. This shows which two boxes an edge really joins.
  drawEdge(tail, head, kind) {
    const [from, to] = [tail, head].map((box) => this.places.get(box));
    const [start, ...rest] = bow(
      [from.x + from.width / 2, from.y + from.height],
      [to.x + to.width / 2, to.y],
    );
    shape(this.overlay, "path", { class: `wire arrow ${kind}`, d: `M${start}C${rest.join(" ")}` });
  }
}

function bow(start, end) {
  const bend = Math.max(10, Math.min(80, Math.abs(end[1] - start[1]) / 2));
  return [start, [start[0], start[1] + bend], [end[0], end[1] - bend], end];
}
