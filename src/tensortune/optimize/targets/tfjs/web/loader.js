// Loads a model that tensortune has optimised for TensorFlow.js 4.22 on WebGL 2:
//
//   const model = await load(tf, "fast/model.json");
//   const output = model.predict(input);
//
// The result is a stock GraphModel, in which each stretch of tuned kernels is one custom op.

const TUNED_FOR = "4.22.";
const LAYERS = [0, 1, 2, 3];
const MOST_INPUTS = 16;
const LAYOUTS_AT = 16; // In the uniform `sizes`, after the output's and the window's.
const LOST = "the WebGL context was lost";
let hasWarned = false;
let opsMade = 0;

/**
 * `url` and `options` are as for `tf.loadGraphModel`. With `options.stock`, or where the tuned
 * kernels cannot run, the stock ones do; the model's `fallback` then says why. That may also come
 * about in a later call, with an input that is too large for the device or after a lost context.
 */
export async function load(tf, url, options = {}) {
  await tf.ready();
  const handler = url.load ? url : tf.io.getLoadHandlers(`${url}`, options)[0];
  const artifacts = await (handler ?? tf.io.http(`${url}`, options)).load();
  const plan = artifacts.userDefinedMetadata?.tensortune;
  if (!plan) return graphModel(tf, artifacts, artifacts.modelTopology.node);
  if (options.stock) return stockModel(tf, artifacts, plan, "the stock kernels were asked for");
  let device;
  try {
    device = new Device(tf, plan);
    return withFallback(tunedModel(tf, artifacts, plan, device), device, plan);
  } catch (error) {
    const reason = leaveLostContext(tf) ?? error.message;
    device?.dispose();
    warnOnce(reason);
    return stockModel(tf, artifacts, plan, reason);
  }
}

function warnOnce(reason) {
  if (!hasWarned) console.warn(`tensortune: falling back to stock kernels: ${reason}.`);
  hasWarned = true;
}

/** Nothing runs on a lost context, and TensorFlow.js would read zeros from it. Returns why. */
function leaveLostContext(tf) {
  if (!tf.backend().gpgpu?.gl.isContextLost()) return null;
  if (!tf.findBackendFactory("cpu")) throw new Error("The WebGL context was lost.");
  tf.setBackend("cpu"); // It takes effect at once, as this backend starts synchronously.
  return LOST;
}

/**
 * Repeats a call that the tuned kernels cannot take on the stock ones, which then stay. If those
 * fail too, the input is at fault, and nothing changes.
 */
function withFallback(model, device, plan) {
  const { tf, backend, gl } = device;
  const { execute, executeAsync } = Object.getPrototypeOf(model);
  const standIn = (reason) => stockModel(tf, model.artifacts, plan, reason);

  function adopt(stock) {
    if (model.fallback) return stock.dispose(); // Another call in flight came first.
    warnOnce(stock.fallback);
    device.dispose();
    for (const own of ["execute", "executeAsync", "dispose"]) delete model[own];
    Object.assign(model, stock);
  }

  /** Returns why the backend cannot run the tuned kernels any more. */
  function obstacle(inputs) {
    leaveLostContext(tf);
    const tensors = inputs.dataId ? [inputs] : Object.values(inputs);
    const isOnDevice = ({ dataId }) =>
      backend.texData.has(dataId) && !backend.texData.get(dataId).values;
    if (gl.isContextLost() && tensors.some(isOnDevice)) {
      throw new Error("An input was lost with the WebGL context. Make it again.");
    }
    return gl.isContextLost() ? LOST : tf.backend() !== backend && "the backend has changed";
  }

  function checkBackend(inputs) {
    const reason = obstacle(inputs);
    if (reason) adopt(standIn(reason));
  }

  /** Stock kernels between the tuned ones may meet a layout that needs a larger texture. */
  function standInAfter(error, inputs) {
    const isOurs = error.isOfTunedKernel || /texture size/.test(error.message);
    const reason = obstacle(inputs) || model.fallback || (isOurs && error.message);
    if (!reason) throw error;
    return standIn(reason.replace(/\.$/, ""));
  }

  model.execute = (inputs, outputs) => {
    checkBackend(inputs);
    try {
      return execute.call(model, inputs, outputs);
    } catch (error) {
      const stock = standInAfter(error, inputs);
      try {
        const results = stock.execute(inputs, outputs);
        adopt(stock);
        return results;
      } catch {
        stock.dispose();
        throw error;
      }
    }
  };
  model.executeAsync = async (inputs, outputs) => {
    checkBackend(inputs);
    try {
      return await executeAsync.call(model, inputs, outputs);
    } catch (error) {
      const stock = standInAfter(error, inputs);
      try {
        const results = await stock.executeAsync(inputs, outputs);
        adopt(stock);
        return results;
      } catch {
        stock.dispose();
        throw error;
      }
    }
  };
  return model;
}

/** A node is given whole, or by its name in the stored graph. */
function graphModel(tf, artifacts, nodes) {
  const stored = new Map(artifacts.modelTopology.node.map((node) => [node.name, node]));
  const node = nodes.map((each) => stored.get(each) ?? each);
  const changed = { ...artifacts, modelTopology: { ...artifacts.modelTopology, node } };
  const model = new tf.GraphModel({ load: () => changed });
  model.loadSync(changed);
  return Object.assign(model, { artifacts }); // Which `save` writes.
}

function takeValues(model, name) {
  const [tensor] = model.weights[name];
  const values = tensor.dataSync();
  tensor.dispose();
  delete model.weights[name];
  return values;
}

/** Setting the map tells the executor which tensors it must never dispose of. */
function restore(model, weights, tensorOf) {
  const restored = weights.map((each) => [
    each.name,
    [tensorOf(takeValues(model, each.stored), each)],
  ]);
  model.executor.weightMap = { ...model.weights, ...Object.fromEntries(restored) };
}

/** It may be made within `tf.tidy`, which must not take its weights. */
function stockModel(tf, artifacts, plan, fallback) {
  const model = graphModel(tf, artifacts, plan.stockNodes);
  restore(model, plan.packed, (texels, { shape }) => tf.tensor(unpacked(texels, shape), shape));
  restore(model, plan.padded, (values, each) => tf.tensor(unpadded(values, each), each.shape));
  Object.values(model.weights).flat().forEach(tf.keep);
  return Object.assign(model, { fallback });
}

/** Drops the spare channels of the last two axes. */
function unpadded(values, { shape, kept: [rows, columns], held: [down, across] }) {
  return new Float32Array(product(shape)).map((_, index) => {
    const line = Math.floor(index / columns);
    return values[(Math.floor(line / rows) * down + (line % rows)) * across + (index % columns)];
  });
}

/** Undoes the stock layout, where a texel holds 2x2 values of the last two axes. */
function unpacked(texels, shape) {
  const [rows, columns] = [1, ...shape].slice(-2);
  const [down, across] = [(rows + 1) >> 1, (columns + 1) >> 1];
  return new Float32Array(product(shape)).map((_, index) => {
    const column = index % columns;
    const line = (index - column) / columns;
    const row = line % rows;
    const texel = (((line - row) / rows) * down + (row >> 1)) * across + (column >> 1);
    return texels[4 * texel + 2 * (row & 1) + (column & 1)];
  });
}

function tunedModel(tf, artifacts, plan, device) {
  const ops = new Map();
  for (const segment of plan.segments) {
    const [op, runner] = [`Tensortune${Date.now()}_${opsMade++}`, new Segment(device, segment)];
    tf.registerOp(op, (node) => {
      try {
        return runner.run(node.inputs);
      } catch (error) {
        throw Object.assign(error, { isOfTunedKernel: true });
      }
    });
    device.onDispose.push(() => (runner.release(), tf.deregisterOp(op)));
    ops.set(segment.name, op);
  }
  const nodes = plan.nodes.map((node) =>
    ops.has(node.name) ? { ...node, op: ops.get(node.name) } : node,
  );
  const model = graphModel(tf, artifacts, nodes);
  device.onDispose.push(model.dispose.bind(model));
  restore(model, plan.packed, (texels, { shape }) => device.packedTensor(texels, shape));
  for (const { name, shape, isShared } of plan.weights) {
    const values = isShared ? model.weights[name][0].dataSync() : takeValues(model, name);
    device.addWeights(name, values, shape);
  }
  device.requirePrograms();
  device.requireMemory();
  return Object.assign(model, { fallback: null, dispose: () => device.dispose() });
}

const product = (sizes) => sizes.reduce((a, b) => a * b, 1);
const groupsOf = (count) => (count + 3) >> 2;

/** The stock backend's WebGL context, with the programs and weights of one model. */
class Device {
  constructor(tf, plan) {
    if (!tf.version_core.startsWith(TUNED_FOR)) {
      throw new Error(`TensorFlow.js is ${tf.version_core}, not ${TUNED_FOR}x`);
    }
    if (tf.getBackend() !== "webgl") throw new Error(`the backend is ${tf.getBackend()}`);
    if (tf.env().get("WEBGL_VERSION") !== 2 || !tf.env().get("WEBGL_RENDER_FLOAT32_ENABLED")) {
      throw new Error("there is no WebGL 2 with float32 textures");
    }
    const backend = tf.backend();
    const { gl } = backend.gpgpu;
    Object.assign(this, { tf, backend, gl, reuses: plan.reuses, weights: new Map() });
    this.largest = tf.env().get("WEBGL_MAX_TEXTURE_SIZE");
    this.vertices = gl.createVertexArray();
    this.onDispose = [() => gl.deleteVertexArray(this.vertices)];
    // Linking goes on in the background, until `requirePrograms`.
    this.programs = plan.programs.map((parts) =>
      this.linked(plan.vertex, parts.map((at) => plan.parts[at]).join("\n")),
    );
  }

  linked(...sources) {
    const { gl } = this;
    const program = gl.createProgram();
    [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].forEach((type, at) => {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, sources[at]);
      gl.compileShader(shader);
      gl.attachShader(program, shader);
      gl.deleteShader(shader);
    });
    gl.linkProgram(program);
    this.onDispose.push(() => gl.deleteProgram(program));
    return { program };
  }

  requirePrograms() {
    const { gl } = this;
    const probe = this.slot(1, 1);
    const status = gl.checkFramebufferStatus(gl.FRAMEBUFFER);
    this.free(probe);
    if (status !== gl.FRAMEBUFFER_COMPLETE) throw new Error("it cannot draw into four textures");
    for (const each of this.programs) {
      if (!gl.getProgramParameter(each.program, gl.LINK_STATUS)) {
        throw new Error(`a shader does not link: ${gl.getProgramInfoLog(each.program)}`);
      }
      each.sizes = gl.getUniformLocation(each.program, "sizes");
      each.numbers = gl.getUniformLocation(each.program, "numbers");
      gl.useProgram(each.program);
      for (let unit = 0; unit < MOST_INPUTS; unit++) {
        gl.uniform1i(gl.getUniformLocation(each.program, `input${unit}`), unit);
      }
    }
  }

  /** A texture that could not be allocated would silently read as zeros. */
  requireMemory() {
    const { gl } = this;
    for (let error = gl.getError(); error !== gl.NO_ERROR; error = gl.getError()) {
      if (error === gl.OUT_OF_MEMORY) throw new Error("the device is out of memory");
      if (error === gl.CONTEXT_LOST_WEBGL) throw new Error(LOST);
    }
  }

  /** Returns a rectangle for so many texels, whose width is 2 to the power of `shift`. */
  extent(texels) {
    const shift = Math.ceil(Math.log2(Math.max(texels, 1)) / 2);
    const [width, height] = [2 ** shift, Math.max(Math.ceil(texels / 2 ** shift), 1)];
    if (width > this.largest) throw new Error(`a tensor needs a texture of ${width}x${height}`);
    return { shift, width, height };
  }

  texture(target, format, width, height) {
    const { gl } = this;
    const texture = gl.createTexture();
    gl.bindTexture(target, texture);
    gl.texParameteri(target, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
    gl.texParameteri(target, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
    if (target === gl.TEXTURE_2D) gl.texStorage2D(target, 1, format, width, height);
    else gl.texStorage3D(target, 1, format, width, height, LAYERS.length);
    return { target, texture };
  }

  slot(width, height) {
    const { gl } = this;
    const slot = this.texture(gl.TEXTURE_2D_ARRAY, gl.RGBA32F, width, height);
    const attachments = LAYERS.map((layer) => gl.COLOR_ATTACHMENT0 + layer);
    slot.framebuffer = gl.createFramebuffer();
    gl.bindFramebuffer(gl.FRAMEBUFFER, slot.framebuffer);
    attachments.forEach((attachment, layer) => {
      gl.framebufferTextureLayer(gl.FRAMEBUFFER, attachment, slot.texture, 0, layer);
    });
    gl.drawBuffers(attachments);
    return slot;
  }

  free({ texture, framebuffer = null }) {
    this.gl.deleteFramebuffer(framebuffer);
    this.gl.deleteTexture(texture);
  }

  /** Copies the values as they are: whole lines of texels, and then the rest. */
  upload(texture, values, width, perTexel) {
    const { gl } = this;
    const [format, texels] = [perTexel === 4 ? gl.RGBA : gl.RED, values.length / perTexel];
    const [lines, rest] = [Math.floor(texels / width), texels % width];
    gl.bindTexture(gl.TEXTURE_2D, texture);
    if (lines) gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, 0, width, lines, format, gl.FLOAT, values, 0);
    const start = lines * width * perTexel;
    if (rest)
      gl.texSubImage2D(gl.TEXTURE_2D, 0, 0, lines, rest, 1, format, gl.FLOAT, values, start);
  }

  addWeights(name, values, shape) {
    const { shift, width, height } = this.extent(values.length / 4);
    const store = this.texture(this.gl.TEXTURE_2D, this.gl.RGBA32F, width, height);
    this.onDispose.push(() => this.free(store));
    this.upload(store.texture, values, width, 4);
    this.weights.set(name, { store, shift, shape });
  }

  /** Returns a stock tensor with a texture of its own, which has yet to be filled. */
  blankTensor(shape, isPacked) {
    const info = this.backend.makeTensorInfo(shape, "float32");
    const data = Object.assign(this.backend.texData.get(info.dataId), { isPacked });
    try {
      this.backend.uploadToGPU(info.dataId);
    } catch (error) {
      this.backend.disposeIntermediateTensorInfo(info);
      throw error;
    }
    return { tensor: this.tf.engine().makeTensorFromTensorInfo(info), ...data.texture };
  }

  packedTensor(texels, shape) {
    const { tensor, texture, texShape } = this.blankTensor(shape, true);
    this.onDispose.push(() => tensor.dispose());
    this.upload(texture, texels, texShape[1], 4);
    return tensor;
  }

  draw({ program, sizes, numbers, stores, framebuffer, width, height }) {
    const { gl } = this;
    if (framebuffer) {
      gl.bindFramebuffer(gl.FRAMEBUFFER, framebuffer);
      gl.viewport(0, 0, width, height);
      gl.scissor(0, 0, width, height);
    }
    gl.useProgram(program.program);
    gl.uniform4iv(program.sizes, sizes);
    if (program.numbers) gl.uniform1fv(program.numbers, numbers);
    for (let unit = 0; unit < stores.length; unit++) {
      gl.activeTexture(gl.TEXTURE0 + unit);
      gl.bindTexture(stores[unit].target, stores[unit].texture);
    }
    gl.drawArrays(gl.TRIANGLES, 0, 3);
  }

  dispose() {
    for (const action of this.onDispose.splice(0)) action();
  }
}

/**
 * A stretch of tuned kernels. Its order and the reuse of textures come with the plan, and sizes
 * are worked out when the inputs' shapes change. Shapes are [batch, height, width, channels].
 */
class Segment {
  constructor(device, plan) {
    Object.assign(this, { device, plan, shapes: null, owned: [] });
  }

  run(inputs) {
    const { device, plan } = this;
    const shapes = inputs.map((input) => input.shape).join(" ");
    const isNew = shapes !== this.shapes;
    if (isNew || !device.reuses) this.bind(inputs);
    const copies = inputs.map((input, at) => this.feed(input, this.draws[at]));
    if (isNew) device.requireMemory();
    this.shapes = shapes;
    device.gl.bindVertexArray(device.vertices);
    for (const draw of this.draws) device.draw(draw);
    device.tf.dispose(copies);
    return plan.outputs.map((output) => this.exported(output));
  }

  bind(inputs) {
    const { device, plan } = this;
    this.release();
    const values = [];
    const needs = plan.steps.map(() => ({ width: 1, height: 1 }));
    plan.steps.forEach((step, at) => {
      const operands = step.inputs.map((each) => values[each] ?? device.weights.get(each));
      const geometry =
        at < inputs.length ? imported(step, inputs[at].shape) : geometryOf(step, operands);
      const [rows, channels] = [product(geometry.shape.slice(0, 3)), geometry.shape[3]];
      const value = { ...geometry, ...device.extent(groupsOf(rows) * groupsOf(channels)), rows };
      needs[step.slot].width = Math.max(needs[step.slot].width, value.width);
      needs[step.slot].height = Math.max(needs[step.slot].height, value.height);
      values.push({ ...value, operands });
    });
    this.owned = needs.slice(0, plan.slots).map(({ width, height }) => device.slot(width, height));
    values.forEach((value, at) => (value.store = this.owned[plan.steps[at].slot]));
    this.values = values;
    this.draws = values.map((value, at) => drawOf(device, plan.steps[at], value));
  }

  /** Points the first draws at an input. Returns a copy, if one had to be made. */
  feed(input, draw) {
    const { device } = this;
    const { gl } = device;
    const data = device.backend.texData.get(input.dataId);
    let [source, copy] = [data.texture, undefined];
    if (data.values || !input.size) {
      if (!draw.upload) {
        const { width, height } = device.extent(input.size);
        draw.upload = {
          ...device.texture(gl.TEXTURE_2D, gl.R32F, width, height),
          texShape: [height, width],
        };
        this.owned.push(draw.upload);
      }
      source = draw.upload;
      // A cast on the CPU leaves the values in their array of integers.
      const isFloats = data.values instanceof Float32Array;
      const values = isFloats ? data.values : new Float32Array(data.values ?? 0);
      device.upload(source.texture, values, source.texShape[1], 1);
    } else if (data.isPacked) {
      source = input.dataToGPU();
      copy = source.tensorRef;
    }
    draw.stores[0] = { target: gl.TEXTURE_2D, texture: source.texture };
    const start = (!data.values && data.slice?.flatOffset) || 0;
    draw.sizes.set([source.texShape[1], start, copy ? 4 : 1], LAYOUTS_AT);
    return copy;
  }

  exported({ value, rank, program }) {
    const { device } = this;
    const { shape, shift, store } = this.values[value];
    const axes = [shape[0], ...shape.slice(5 - rank)];
    if (!product(axes)) return device.tf.zeros(axes);
    const { tensor, texture, texShape } = device.blankTensor(axes, false);
    const sizes = new Int32Array(LAYOUTS_AT + 4);
    sizes.set([texShape[1], shape[3]]);
    sizes.set([shift, shape[3]], LAYOUTS_AT);
    device.backend.gpgpu.setOutputMatrixTexture(texture, ...texShape);
    device.draw({ program: device.programs[program], sizes, stores: [store] });
    return tensor;
  }

  release() {
    for (const store of this.owned.splice(0)) this.device.free(store);
    this.shapes = null;
  }
}

function imported({ channels, rank }, shape) {
  if (shape.length !== rank || shape[rank - 1] !== channels) {
    throw new Error(
      `Expected ${rank} axes, with ${channels} channels, but got the shape [${shape}].`,
    );
  }
  return { shape: [shape[0], ...[1, 1, ...shape.slice(1)].slice(-3)] };
}

function geometryOf({ kernel, channels, window, own }, operands) {
  const shapes = operands.map(({ shape }) => shape);
  if (!kernel) {
    const sizeOf = (axis) => shapes.find((shape) => shape[axis] !== 1)?.[axis] ?? 1;
    return { shape: [...[0, 1, 2].map(sizeOf), channels] };
  }
  if (kernel === "reshaping") return { shape: reshaped(shapes[0], [...window.reshaped, channels]) };
  const [batch, ...input] = shapes[0].slice(0, 3);
  if (kernel === "concatenation") {
    for (const shape of shapes.slice(0, own)) requireFit(shape, shapes[0], 0, 3);
  }
  const along = kernel === "transposed" ? spreading : window.resized ? resizing : sliding;
  const axes = input.map((length, axis) => along(window, axis, length));
  const [output, ...others] = ["output", "size", "stride", "dilation", "before"].map((key) =>
    axes.map((axis) => axis[key]),
  );
  if (Math.min(...output) < 1) throw new Error(`An image of ${input.join("x")} is too small.`);
  return { shape: [batch, ...output, channels], window: [output, input, ...others].flat() };
}

/** A size of 0 is the input's batch, and -1 is what is left. */
function reshaped(input, target) {
  const known = target.map((size) => size || input[0]);
  const from = target[0] ? 0 : 1; // An empty batch would leave 0 over 0.
  const left = -product(input.slice(from)) / product(target.slice(from));
  const shape = known.map((size) => (size < 0 ? left : size));
  if (product(shape) !== product(input) || !shape.every(Number.isInteger)) {
    throw new Error(`The shape [${input}] cannot become [${known}].`);
  }
  return shape;
}

/** A size of 0 is the whole axis. Without `padding`, it is TensorFlow's "same". */
function sliding(window, axis, length) {
  const [size, stride, dilation] = [
    window.size[axis] || length,
    window.stride[axis],
    window.dilation[axis],
  ];
  const reach = (size - 1) * dilation + 1;
  const spare = Math.max((Math.ceil(length / stride) - 1) * stride + reach - length, 0);
  const [before, after] = window.padding?.[axis] ?? [spare >> 1, spare - (spare >> 1)];
  return {
    output: Math.floor((length + before + after - reach) / stride) + 1,
    size,
    stride,
    dilation,
    before,
  };
}

/** A transposed convolution, whose stride spreads the input's pixels. */
function spreading({ resized, padding, ...window }, axis, length) {
  const [size, dilation] = [window.size[axis], window.stride[axis]];
  const output = resized[axis][0] * length + resized[axis][1];
  const spare = padding ? 0 : Math.max((length - 1) * dilation + size - output, 0);
  return { output, size, stride: 1, dilation, before: -(spare >> 1) };
}

/** Pixel n is sampled at (n * stride - before) / dilation. */
function resizing({ resized, aligns }, axis, length) {
  const output = resized[axis][0] * length + resized[axis][1];
  const before = aligns === "centres" ? output - length : 0;
  const ends = aligns === "corners" && output > 1 ? 1 : 0;
  return { output, size: 1, stride: 2 * (length - ends), dilation: 2 * (output - ends), before };
}

function requireFit(one, other, first, end) {
  if (`${one.slice(first, end)}` !== `${other.slice(first, end)}`) {
    throw new Error(`The shapes [${one}] and [${other}] do not fit.`);
  }
}

/** Returns how often each row of an operand repeats, and how many it has. */
function broadcast(operand, shape) {
  const axes = [0, 1, 2].filter((axis) => operand[axis] !== 1);
  const [first, end] = [axes[0] ?? 3, (axes[axes.length - 1] ?? 2) + 1];
  requireFit(operand, shape, first, end);
  return [product(shape.slice(end, 3)), product(operand.slice(0, 3))];
}

function drawOf(device, step, { shape, shift, rows, window, operands, store, width, height }) {
  const layouts = operands.flatMap((operand, at) => [
    operand.shift,
    operand.shape[3],
    ...(at < step.own ? [1, 1] : broadcast(operand.shape, shape)),
  ]);
  const sizes = new Int32Array(LAYOUTS_AT + Math.max(layouts.length, 4));
  sizes.set([shift, shape[3], rows, 0, ...(window ?? [])]);
  sizes.set(layouts, LAYOUTS_AT);
  return {
    program: device.programs[step.program],
    sizes,
    numbers: new Float32Array(step.numbers),
    stores: operands.map((operand) => operand.store),
    framebuffer: store.framebuffer,
    width,
    height,
  };
}
