// Times a graph model and each of its nodes on WebGL. `tf.profile` would name kernels, not nodes.
/* global tf */

import { about, loadModel, runner, startWebgl } from "./models.js";

const PARTS = { thenBranch: "then", elseBranch: "else", cond: "condition", body: "body" };
const IDLE_WAITS = 21;

function median(numbers) {
  const sorted = [...numbers].sort((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

function milliseconds(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

/** Returns a function that waits for the GPU. In a browser, `gl.finish` does not. */
function waiter(gl) {
  const [framebuffer, texture] = [gl.createFramebuffer(), gl.createTexture()];
  const pixel = new Uint8Array(4);
  gl.bindTexture(gl.TEXTURE_2D, texture);
  gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, 1, 1, 0, gl.RGBA, gl.UNSIGNED_BYTE, null);
  gl.bindTexture(gl.TEXTURE_2D, null);
  return () => {
    const bound = gl.getParameter(gl.FRAMEBUFFER_BINDING);
    gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
    gl.framebufferTexture2D(gl.FRAMEBUFFER, gl.COLOR_ATTACHMENT0, gl.TEXTURE_2D, texture, 0);
    gl.clear(gl.COLOR_BUFFER_BIT); // Queued behind every draw so far.
    gl.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel);
    gl.bindFramebuffer(gl.FRAMEBUFFER, bound);
  };
}

/** Charges all time to the node that was entered last, the GPU's work for it included. */
class Clock {
  current = null;
  spent = new Map();
  #since = 0;
  #hasDrawn = false;

  constructor(gl) {
    this.wait = waiter(gl);
    this.roundTrip = median(Array.from({ length: IDLE_WAITS }, () => milliseconds(this.wait)));
    const draw = gl.drawElements.bind(gl);
    gl.drawElements = (...parameters) => {
      this.#hasDrawn = true;
      draw(...parameters);
    };
  }

  enter(node) {
    let time = performance.now() - this.#since;
    if (this.#hasDrawn) time += Math.max(0, milliseconds(this.wait) - this.roundTrip);
    if (this.current) this.spent.set(this.current, (this.spent.get(this.current) ?? 0) + time);
    [this.current, this.#hasDrawn, this.#since] = [node, false, performance.now()];
  }
}

/** Names a function's nodes after its caller, as the reader does, unless it has several. */
function prefixes(main) {
  const functions = new Map(Object.entries(main.functions ?? {}));
  const calls = (graph) =>
    Object.values(graph.nodes).flatMap((node) =>
      Object.entries(PARTS)
        .map(([key, part]) => [node.attrParams?.[key]?.value, `${node.name}/${part}/`])
        .filter(([name]) => functions.has(name)),
    );
  const found = new Map([[main, ""]]);
  for (const [graph, prefix] of found) {
    for (const [name, place] of calls(graph)) {
      const body = functions.get(name);
      found.set(body, found.has(body) ? `${name}/` : prefix + place);
    }
  }
  return found;
}

/** The executor has no hooks, but it reads a node's `category` just as it starts to run it. */
function watch(graph, clock, prefix) {
  for (const node of Object.values(graph.nodes)) {
    const { category } = node;
    const label = { name: prefix + node.name, op: node.op };
    const get = () => (clock.enter(label), category);
    Object.defineProperty(node, "category", { get });
  }
}

/** A node that awaits a tensor's values goes on later, after others have been entered. */
function watchDownloads(clock) {
  tf.Tensor.prototype.data = async function () {
    const [node, values] = [clock.current, this.dataSync()];
    await new Promise((resume) => {
      const { port1, port2 } = new MessageChannel(); // A task of its own, without a timer's delay.
      port1.onmessage = resume;
      port2.postMessage(null);
    });
    clock.enter(node);
    return values;
  };
}

export default async function measure({ feeds, fetches, warmUp, fewest, most, enough }) {
  await startWebgl();
  const model = await loadModel();
  const { gl } = tf.backend().gpgpu;
  const execute = await runner(model, feeds, fetches);
  const run = async (beforeDownload) => (await execute(beforeDownload)).seconds;

  for (let count = 0; count < warmUp; count++) await run();
  const times = [];
  for (let total = 0; times.length < (total < enough ? most : fewest); total += times.at(-1)) {
    times.push(await run());
  }

  const clock = new Clock(gl);
  const { graph } = model.executor;
  for (const [each, prefix] of prefixes(graph)) watch(each, clock, prefix);
  watchDownloads(clock);
  const runs = [];
  while (runs.length < times.length) {
    runs.push((clock.spent = new Map()));
    await run(() => clock.enter(null));
  }
  if (gl.isContextLost()) throw new Error("WebGL lost its context, perhaps for lack of memory");

  const nodes = [...new Set(runs.flatMap((spent) => [...spent.keys()]))].map((node) => ({
    ...node,
    seconds: median(runs.map((spent) => spent.get(node) ?? 0)) / 1000,
  }));
  return { ...about(), seconds: median(times), runs: runs.length, nodes };
}
