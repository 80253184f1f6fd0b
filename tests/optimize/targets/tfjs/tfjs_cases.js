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

/** `odd` is a number's text. It fills some pixels, and is one value of others. */
function inputsOf(model, shapes, place, odd) {
  const wave = (length, at) => Float32Array.from({ length }, (_, n) => 2 * Math.sin(0.37 * n + at));
  return model.inputs.map((_, at) => {
    const size = shapes[at].reduce((a, b) => a * b, 1);
    const isOdd = (n) => odd && (Math.floor(n / shapes[at].at(-1)) % 11 === 3 || n % 97 === 50);
    const values = wave(size, at).map((value, n) => (isOdd(n) ? Number(odd) : value));
    return tf.tidy(() => PLACES[place](tf.tensor(values, shapes[at])));
  });
}

async function predicted(model, inputs) {
  const branches = model.artifacts.modelTopology.node.some((node) => node.op === "Switch");
  const tensors = [
    await (branches ? model.predictAsync(inputs) : tf.tidy(() => model.predict(inputs))),
  ].flat();
  const spelt = (value) => (Number.isFinite(value) ? value : `${value}`);
  const outputs = await Promise.all(
    tensors.map(async (each) => ({
      shape: each.shape,
      values: Array.from(await each.data(), spelt),
    })),
  );
  tf.dispose(tensors);
  return outputs;
}

function held() {
  const pooled = tf.backend().textureManager?.getNumFreeTextures() ?? 0;
  return { tensors: tf.memory().numTensors, textures: counts.textures - pooled };
}

/** What may befall a page between two calls. */
const MISHAPS = {
  "lost context": () => tf.backend().gpgpu.gl.getExtension("WEBGL_lose_context").loseContext(),
  "other backend": () => tf.setBackend("cpu"),
  "new backend": () => {
    MISHAPS["lost context"]();
    return renewWebgl();
  },
  "no memory": () => {
    const { gl } = tf.backend().gpgpu;
    gl.getError = () => (delete gl.getError, gl.OUT_OF_MEMORY);
  },
};

function renewWebgl() {
  const factory = tf.findBackendFactory("webgl");
  tf.removeBackend("webgl");
  tf.registerBackend("webgl", factory, 2);
  return tf.setBackend("webgl");
}

/** Returns the address of a copy that `save` has put into the browser's database. */
async function saved(model) {
  await model.save("indexeddb://model");
  model.dispose();
  return "indexeddb://model";
}

export default async function run(how) {
  if (tf.findBackend("webgl")?.gpgpu.gl.isContextLost()) await renewWebgl();
  await tf.setBackend(how.backend);
  const before = Object.keys(how.flags).map((flag) => [flag, tf.env().get(flag)]);
  Object.entries(how.flags).forEach((flag) => tf.env().set(...flag));
  try {
    return await observed(how);
  } finally {
    before.forEach((flag) => tf.env().set(...flag));
  }
}

async function observed(how) {
  const { folder, hasLoader, calls, place, version, mishap, mishapAt } = how;
  if (mishapAt === "load") await MISHAPS[mishap]();
  const [atStart, started] = [held(), { ...counts }];
  const { load } = how.isSaved || hasLoader ? await import(`./${folder}/loader.js`) : {};
  const own = `${folder}/model.json`;
  const url = how.isSaved ? await saved(await load(tf, own)) : own;
  const model = await (hasLoader
    ? load(version ? { ...tf, version_core: version } : tf, url)
    : tf.loadGraphModel(url));
  const [outputs, holdings, fallbacks] = [[], [], []];
  let draws;
  for (const shapes of calls) {
    if (mishapAt === outputs.length) await MISHAPS[mishap]();
    const inputs = inputsOf(model, shapes, place, how.odd);
    if (mishapAt === "inputs") await MISHAPS[mishap]();
    const drawn = counts.draws;
    outputs.push(await predicted(model, inputs));
    draws = counts.draws - drawn;
    tf.dispose(inputs);
    holdings.push(held());
    fallbacks.push(model.fallback);
  }
  model.dispose();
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
    fallbacks,
    warnings: warnings.splice(0),
  };
}
