// Counts what a page asks of WebGL. It must start before the first shader is compiled.

const READ = /\b(texture|texelFetch)\(/g;
const COUNTED = `
precision highp float;
float readsSoFar = 0.0;
vec4 counted_texture(highp sampler2D from, vec2 at) {
  readsSoFar++;
  return texture(from, at);
}
vec4 counted_texelFetch(highp sampler2D from, highp ivec2 at, int level) {
  readsSoFar++;
  return texelFetch(from, at, level);
}
vec4 counted_texelFetch(highp sampler2DArray from, highp ivec3 at, int level) {
  readsSoFar++;
  return texelFetch(from, at, level);
}
`;

function after(name, action) {
  const { prototype } = WebGL2RenderingContext;
  const own = prototype[name];
  prototype[name] = function (...values) {
    const result = own.apply(this, values);
    action(this);
    return result;
  };
}

/** Returns counters that keep going up. */
export function countCalls() {
  const counts = { programs: 0, draws: 0, textures: 0 };
  after("linkProgram", () => counts.programs++);
  after("createTexture", () => counts.textures++);
  after("deleteTexture", () => counts.textures--);
  for (const name of ["drawArrays", "drawElements"]) after(name, () => counts.draws++);
  return counts;
}

/** Makes each fragment write how many texels it read, in place of its result, and adds them up. */
export function countReads() {
  const counts = { reads: 0 };
  const { prototype } = WebGL2RenderingContext;
  const { shaderSource } = prototype;
  prototype.shaderSource = function (shader, source) {
    const output = source.match(/\bout vec4 (\w+)(\[)?/);
    if (output) {
      const body = source.replace(READ, "counted_$1(").replace(/\bvoid main\(/, "void uncounted(");
      const result = `${output[1]}${output[2] ? "[0]" : ""}`;
      const main = `void main() { uncounted(); ${result} = vec4(readsSoFar); }`;
      source = `${body.replace(/^#version.*/, `$&${COUNTED}`)}\n${main}`;
    }
    shaderSource.call(this, shader, source);
  };
  for (const name of ["drawArrays", "drawElements"]) {
    after(name, (gl) => {
      const [x, y, width, height] = gl.getParameter(gl.VIEWPORT);
      const texels = new Float32Array(4 * width * height);
      gl.readPixels(x, y, width, height, gl.RGBA, gl.FLOAT, texels);
      for (let at = 0; at < texels.length; at += 4) counts.reads += texels[at];
    });
  }
  return counts;
}
