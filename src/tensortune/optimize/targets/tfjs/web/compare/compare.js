// Measures both ways to run the model, one frame after the other, and fills in the table.

const [button, status, table] = ["button", "[role=status]", "table"].map((name) =>
  document.querySelector(name),
);
const STEPS = {
  Loading: (result) => result.loading,
  "First inference": (result) => result.first,
  Both: (result) => result.loading + result.first,
  "Steady inference": (result) => result.steady,
};

async function measured(name) {
  status.textContent = `Running the ${name} model...`;
  const frame = Object.assign(document.createElement("iframe"), { src: `frame.html#${name}` });
  const result = await new Promise((resolve) => {
    window.onmessage = ({ source, data }) => source === frame.contentWindow && resolve(data);
    document.body.append(frame);
  });
  frame.remove();
  if (result.error) throw new Error(result.error);
  return result;
}

function largestDifference(ours, theirs) {
  const gap = (a, b) => (Object.is(a, b) ? 0 : Math.abs(a - b));
  const gaps = ours.map((values, at) =>
    values.reduce((most, value, n) => Math.max(most, gap(value, theirs[at][n])), 0),
  );
  return Math.max(...gaps);
}

async function compare() {
  const [stock, tuned] = [await measured("stock"), await measured("optimised")];
  table.tBodies[0].replaceChildren();
  for (const [name, time] of Object.entries(STEPS)) {
    const row = table.tBodies[0].insertRow();
    row.append(Object.assign(document.createElement("th"), { scope: "row", textContent: name }));
    for (const taken of [stock, tuned].map(time))
      row.insertCell().textContent = `${taken.toFixed(taken < 100 ? 1 : 0)} ms`;
    row.insertCell().textContent = time(tuned) ? `${(time(stock) / time(tuned)).toFixed(1)}x` : "";
  }
  table.hidden = false;
  const difference = largestDifference(stock.outputs, tuned.outputs).toExponential(1);
  const fallback = tuned.fallback ? ` The tuned kernels cannot run here: ${tuned.fallback}.` : "";
  return `On ${tuned.device}, the outputs differ by at most ${difference}.${fallback}`;
}

button.onclick = async () => {
  button.disabled = true;
  status.textContent = await compare().catch((error) => `It failed: ${error.message}`);
  button.disabled = false;
};
button.disabled = false;
status.textContent = "";
