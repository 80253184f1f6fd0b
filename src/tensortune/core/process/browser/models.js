// Loads a TensorFlow.js graph model on WebGL, and feeds it. `graph_models.py` is its other half.
/* global tf */

const ARRAYS = { float32: Float32Array, int32: Int32Array, bool: Uint8Array };

export async function startWebgl(flags = {}) {
  for (const flag of Object.entries({ SOFTWARE_WEBGL_ENABLED: true, ...flags }))
    tf.env().set(...flag);
  if (!(await tf.setBackend("webgl"))) throw new Error("this browser offers no WebGL");
}

export async function loadModel(hasLoader = false) {
  const weightUrlConverter = async (name) => `weights/${encodeURIComponent(name)}`;
  if (!hasLoader) return tf.loadGraphModel("model.json", { weightUrlConverter });
  const { load } = await import("./loader.js");
  const model = await load(tf, "model.json", { weightUrlConverter });
  if (model.fallback)
    throw new Error(`its loader falls back to the stock kernels, as ${model.fallback}`);
  return model;
}

export function about() {
  const { gl } = tf.backend().gpgpu;
  const details = gl.getExtension("WEBGL_debug_renderer_info");
  return {
    version: tf.version_core,
    browser: navigator.userAgent.match(/Chrome\/(\d+)/)?.[1],
    renderer: gl.getParameter(details?.UNMASKED_RENDERER_WEBGL ?? gl.RENDERER),
  };
}

async function tensorOf({ shape, dtype, file, texts }) {
  if (texts)
    return tf.tensor(
      texts.map((bytes) => Uint8Array.from(bytes)),
      shape,
      dtype,
    );
  return tf.tensor(new ARRAYS[dtype](await (await fetch(file)).arrayBuffer()), shape, dtype);
}

/** Returns a function that runs the model and downloads its outputs, with the seconds it took. */
export async function runner(model, feeds, fetches) {
  const inputs = {};
  for (const feed of feeds) inputs[feed.name] = await tensorOf(feed);
  const kept = new Set([...Object.values(inputs), ...Object.values(model.weights).flat()]);
  let execute = () => model.execute(inputs, fetches);
  return async (beforeDownload = () => {}) => {
    const start = performance.now();
    let results;
    try {
      results = await execute();
    } catch {
      execute = () => model.executeAsync(inputs, fetches); // Slower, but some graphs need it.
      results = await execute();
    }
    const tensors = [results].flat();
    beforeDownload();
    const outputs = tensors.map((each) => ({ ...each, values: each.dataSync() }));
    const seconds = (performance.now() - start) / 1000;
    tf.dispose(tensors.filter((each) => !kept.has(each)));
    return { seconds, outputs };
  };
}
