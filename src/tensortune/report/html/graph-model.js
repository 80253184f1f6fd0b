"use strict";

// The model: its steps, its boxes, and what depends on what. scene.py writes the data.

const ENTRY = -1;
const EXIT = -2;
const FLOW = { data: 1, control: 2, back: 4, critical: 8 };

function readModel(scene) {
  const boxes = scene.boxes.map(
    (
      [kind, label, note, width, height, heat, isCritical, step, [name, ...ends], members, layout],
      id,
    ) => ({
      id,
      kind,
      label,
      note,
      width,
      height,
      heat,
      isCritical,
      step,
      name,
      ends,
      members,
      layout,
    }),
  );
  const steps = scene.steps.map(
    ([name, op, block, home, parent, needs, after, carried, ...facts]) => ({
      name,
      op,
      block,
      home: boxes[home],
      parent,
      needs,
      after,
      carried,
      facts,
      users: [],
      inner: [],
    }),
  );
  const stepsAt = (indices) => indices.map((index) => steps[index]);
  for (const box of boxes) {
    box.step = steps[box.step];
    box.ends = stepsAt(box.ends);
    box.members = (box.members ?? []).map((id) => boxes[id]);
    for (const member of box.members) member.parent = box;
  }
  for (const step of steps) {
    step.parent = steps[step.parent];
    step.parent?.inner.push(step);
    for (const key of ["needs", "after", "carried"]) step[key] = stepsAt(step[key]);
    step.earlier = [...new Set([...step.needs, ...step.after])];
    for (const other of step.earlier) other.users.push(step);
  }
  return {
    root: boxes[0],
    boxes,
    steps,
    open: scene.open.map((id) => boxes[id]),
    findings: scene.findings.map(stepsAt),
    critical: stepsAt(scene.critical),
  };
}

// Those round a step or a box, innermost first.
function around(item) {
  const found = [];
  for (let outer = item.parent; outer; outer = outer.parent) found.push(outer);
  return found;
}

// A set's iterator also visits what is added to it on the way.
function reached(starts, next) {
  const found = new Set(starts);
  for (const item of found) for (const other of next(item)) found.add(other);
  return found;
}

function stepsIn(box) {
  return [...reached([box], (each) => each.members)].flatMap((each) => each.step ?? []);
}

// As with `--node`, a branch or a loop starts and ends as a whole: what it holds counts as it does.
function relatives(steps) {
  const outer = new Set([...steps, ...steps.flatMap(around)]);
  const own = new Set([...outer, ...reached(steps, (step) => step.inner)]);
  const others = (found) => [...new Set(found)].filter((step) => !own.has(step));
  const side = (all, next) => ({
    direct: others(steps.flatMap(all)),
    all: reached(others(reached(outer, next)), (step) => step.inner),
  });
  const usersBeside = (step) => step.users.filter((user) => user.parent === step.parent);
  const needs = side(
    (step) => step.earlier,
    (step) => step.earlier,
  );
  const users = side((step) => step.users, usersBeside);
  for (const step of users.direct) users.all.add(step);
  return { needs, users };
}

// Whole names and operators come first.
function search(steps, query) {
  const whole = query.trim().toLowerCase();
  const words = whole.split(/\s+/);
  const found = steps.filter((step) => {
    step.text ??= `${step.name} ${step.op} ${step.block}`.toLowerCase();
    return words.every((word) => step.text.includes(word));
  });
  const isExact = (step) => [step.name, step.op].some((text) => text.toLowerCase() === whole);
  return [...found.filter(isExact), ...found.filter((step) => !isExact(step))];
}
