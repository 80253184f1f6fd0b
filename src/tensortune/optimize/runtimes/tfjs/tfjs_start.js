// Loads and runs a graph model in a browser that has compiled nothing yet. See `tfjs.py`.

import { countCalls, countReads } from "./counting.js";
import { loadModel, runner, startWebgl } from "./models.js";

export default async function start({ setup, feeds, fetches, steadyRuns, countsReads }) {
  const counts = countsReads ? countReads() : countCalls();
  await startWebgl(setup.flags);
  const begun = performance.now();
  const model = await loadModel(setup.hasLoader);
  const loadSeconds = (performance.now() - begun) / 1000;
  const run = await runner(model, feeds, fetches);
  const firstSeconds = (await run()).seconds;
  const first = { ...counts };
  const scripts = [];
  while (scripts.length < steadyRuns) {
    const from = performance.now();
    await run(() => scripts.push((performance.now() - from) / 1000));
  }
  const steady = Object.keys(counts).map((name) => [
    name,
    (counts[name] - first[name]) / steadyRuns,
  ]);
  return { loadSeconds, firstSeconds, first, steady: Object.fromEntries(steady), scripts };
}
