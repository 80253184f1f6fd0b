// Keeps a graph model loaded, and runs it when `tfjs.py` asks.

import { about, loadModel, runner, startWebgl } from "./models.js";

const runs = [];
let model;

/** JSON has no NaN, so numbers travel as their bytes. */
function encoded({ shape, dtype, values }) {
  if (dtype === "string") return { shape, dtype, texts: values };
  const bytes = new Uint8Array(values.buffer, values.byteOffset, values.byteLength);
  return { shape, dtype, bytes: btoa(Array.from(bytes, (b) => String.fromCharCode(b)).join("")) };
}

export default async function answer({ setup, feeds, fetches, run }) {
  if (setup) {
    await startWebgl(setup.flags);
    model = await loadModel(setup.hasLoader);
    return about();
  }
  if (feeds) return runs.push(await runner(model, feeds, fetches)) - 1;
  const { seconds, outputs } = await runs[run]();
  if (model.fallback) throw new Error(`it falls back to the stock kernels, as ${model.fallback}`);
  return { seconds, outputs: outputs.map(encoded) };
}
