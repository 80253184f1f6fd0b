// What is written beside the picture. Names only ever become text nodes.

const LISTED = 5;
const LISTED_MORE = 100;
const LONGEST_LISTED = 46;

function element(selector, ...children) {
  const [name, ...classes] = selector.split(".");
  const made = document.createElement(name);
  made.classList.add(...classes);
  made.append(...children);
  return made;
}

function button(selector, onClick, ...children) {
  const made = element(selector, ...children);
  made.addEventListener("click", onClick);
  return made;
}

function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function heading(text, close) {
  const cross = button("button.close", close, "\u00d7");
  cross.setAttribute("aria-label", "Close");
  return element("div.heading", element("h2", text), cross);
}

// A name that is too long for a line loses the scopes that all in its list share, then its middle.
function shortener(steps) {
  let shared = steps[0]?.name.replace(/[^/]*$/, "");
  for (const { name } of steps)
    while (!name.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
  return (name) => {
    if (name.length > LONGEST_LISTED && shared) name = `\u2026${name.slice(shared.length)}`;
    return name.length > LONGEST_LISTED
      ? `${name.slice(0, LONGEST_LISTED - 17)}\u2026${name.slice(-16)}`
      : name;
  };
}

function stepList(steps, goTo) {
  const list = element("ul.steps");
  const shortened = shortener(steps);
  function row(step) {
    const name = shortened(step.name);
    const op = name.length + step.op.length < LONGEST_LISTED ? step.op : "";
    const parts = [element("bdi", name), " ", element("span", op)];
    const link = button("button", () => goTo(step), ...parts);
    link.title = `${step.name} (${step.op})`;
    return element("li", link);
  }
  function extend(count) {
    const shown = list.children.length;
    list.append(...steps.slice(shown, shown + count).map(row));
    const rest = steps.length - list.children.length;
    if (!rest) return;
    const more = element(
      "li",
      button(
        "button.more",
        () => {
          const next = list.children.length - 1;
          more.remove();
          extend(LISTED_MORE);
          list.children[next].firstChild.focus();
        },
        `${rest.toLocaleString("en")} more`,
      ),
    );
    list.append(more);
  }
  extend(LISTED);
  return list;
}

function facts(box, step, isMeasured) {
  let rows = [
    ["Kind", box.kind],
    [box.members.length ? "Holds" : "Value", box.note],
  ];
  if (step) {
    const [outputs, share, time, arithmetic, parameters] = step.facts;
    rows = [
      ["Operator", step.op],
      ["Block", step.block],
      ["Within", step.parent?.name],
      ["Gives", outputs.join("\n")],
      ["Time", `${time && `${time}, `}${share} ${isMeasured ? "measured" : "estimated"}`],
      ["Holds", box.members.length && box.step === step && box.note],
      ["Operations", arithmetic],
      ["Parameters", parameters],
      ["Drawn as", box.step !== step && `part of ${box.step.name}, which reads it`],
    ];
  }
  const given = rows.filter(([, value]) => value);
  return element(
    "dl",
    ...given.flatMap(([name, value]) => [element("dt", name), element("dd", value)]),
  );
}

function relation(kind, title, { direct, all }, goTo) {
  const near = new Set(direct);
  const indirect = [...all].filter((step) => !near.has(step));
  const further = element(
    "details",
    element("summary", `${counted(indirect.length, "node")} indirectly`),
  );
  further.append(stepList(indirect, goTo));
  return element(
    `div.relation.${kind}`,
    element("h3", `${title} ${counted(direct.length, "node")} directly`),
    stepList(direct, goTo),
    indirect.length ? further : "",
  );
}
