// Runs a model on one backend, as it is or through its loader, for `test_tfjs_kernels.py`.
/* global tf */

import { countCalls } from "./counting.js";

const counts = countCalls();
const warnings = [];
console.warn = (text) => warnings.push(text);
tf.env().set("SOFTWARE_WEBGL_ENABLED", true);

const PLACES = {
  memory: (tensor) => tensor,
  packed: (tensor) => tf.add(tf.mul(tensor, 2), tf.neg(tensor)),
  unpacked: (tensor) => tf.gather(tensor, tf.range(0, tensor.shape[0], 1, "int32")),
  sliced: (tensor) => tf.slice(tf.tile(PLACES.unpacked(tensor), [2, 1, 1, 1]), 1, tensor.shape[0]),
  cast: (tensor) =>
    tf.cast(tf.tensor(Int32Array.from(tensor.dataSync()), tensor.shape, "int32"), "float32"),
};

function inputsOf(model, shapes, place) {
  const wave = (length, at) => Float32Array.from({ length }, (_, n) => 2 * Math.sin(0.37 * n + at));
  return model.inputs.map((_, at) => {
    const size = shapes[at].reduce((a, b) => a * b, 1);
    return tf.tidy(() => PLACES[place](tf.tensor(wave(size, at), shapes[at])));
  });
}

async function predicted(model, inputs) {
  const branches = model.artifacts.modelTopology.node.some((node) => node.op === "Switch");
  const tensors = [await (branches ? model.predictAsync(inputs) : model.predict(inputs))].flat();
  const outputs = await Promise.all(
    tensors.map(async (each) => ({ shape: each.shape, values: [...(await each.data())] })),
  );
  tf.dispose(tensors);
  return outputs;
}

function held() {
  const pooled = tf.backend().textureManager?.getNumFreeTextures() ?? 0;
  return { tensors: tf.memory().numTensors, textures: counts.textures - pooled };
}

/** Returns the address of a copy that `save` has put into the browser's database. */
async function saved(model) {
  await model.save("indexeddb://model");
  model.dispose();
  return "indexeddb://model";
}

export default async function run(how) {
  const { folder, backend, hasLoader, calls, place, flags, version } = how;
  await tf.setBackend(backend);
  const before = Object.keys(flags).map((flag) => [flag, tf.env().get(flag)]);
  Object.entries(flags).forEach((flag) => tf.env().set(...flag));
  const [atStart, started] = [held(), { ...counts }];
  const { load } = how.isSaved || hasLoader ? await import(`./${folder}/loader.js`) : {};
  const own = `${folder}/model.json`;
  const url = how.isSaved ? await saved(await load(tf, own)) : own;
  const model = await (hasLoader
    ? load(version ? { ...tf, version_core: version } : tf, url)
    : tf.loadGraphModel(url));
  const [outputs, holdings] = [[], []];
  let draws;
  for (const shapes of calls) {
    const inputs = inputsOf(model, shapes, place);
    const drawn = counts.draws;
    outputs.push(await predicted(model, inputs));
    draws = counts.draws - drawn;
    tf.dispose(inputs);
    holdings.push(held());
  }
  model.dispose();
  before.forEach((flag) => tf.env().set(...flag));
  const programs = counts.programs - started.programs;
  const { fallback } = model;
  return {
    outputs,
    holdings,
    atStart,
    atEnd: held(),
    draws,
    programs,
    fallback,
    warnings: warnings.splice(0),
  };
}
