// Loads and runs the model once, in a frame of its own, and tells the page what that took.
/* global tf */

import { load } from "../loader.js";

const STEADY_RUNS = 9;

/** A comment that is new each time keeps the browser from reusing its compiled programs. */
function defeatShaderCache() {
  const { prototype } = WebGL2RenderingContext;
  const [{ shaderSource }, salt] = [prototype, Math.random()];
  prototype.shaderSource = function (shader, source) {
    shaderSource.call(this, shader, `${source}\n// ${salt}`);
  };
}

function sample({ dtype, shape }) {
  const length = shape.reduce((a, b) => a * b, 1);
  if (dtype === "string") return tf.fill(shape, "word");
  if (dtype.startsWith("float"))
    return tf.tensor(
      Float32Array.from({ length }, (_, at) => Math.sin(0.37 * at)),
      shape,
    );
  return tf.tensor(new Int32Array(length), shape, dtype === "bool" ? "bool" : "int32");
}

async function timed(action) {
  const start = performance.now();
  return { value: await action(), milliseconds: performance.now() - start };
}

async function measure(stock) {
  defeatShaderCache();
  tf.env().set("SOFTWARE_WEBGL_ENABLED", true);
  await tf.ready();
  const described = Object.entries(await (await fetch("inputs.json")).json());
  const artifacts = await tf.io.http("../model.json").load();
  const loading = await timed(() => load(tf, { load: async () => artifacts }, { stock }));
  const model = loading.value;
  const feeds = Object.fromEntries(described.map(([name, form]) => [name, sample(form)]));
  const run = async () => {
    let outputs;
    try {
      outputs = model.execute(feeds);
    } catch {
      outputs = await model.executeAsync(feeds);
    }
    const values = [outputs].flat().map((output) => output.dataSync());
    tf.dispose(outputs);
    return values;
  };
  const first = await timed(run);
  const steady = [];
  while (steady.length < STEADY_RUNS) steady.push((await timed(run)).milliseconds);
  const gl = tf.backend().gpgpu?.gl;
  const details = gl?.getExtension("WEBGL_debug_renderer_info");
  const device =
    gl?.getParameter(details?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER) ?? tf.getBackend();
  model.dispose();
  return {
    loading: loading.milliseconds,
    first: first.milliseconds,
    steady: steady.sort((a, b) => a - b)[STEADY_RUNS >> 1],
    outputs: first.value,
    fallback: model.fallback,
    device,
  };
}

measure(location.hash === "#stock")
  .catch((error) => ({ error: String(error) }))
  .then((result) => parent.postMessage(result, location.origin));
