// Runs a kernel's `compute` and the fused `finish`.

layout(location = 0) out vec4 results[4];

void main() {
  int texel = (int(gl_FragCoord.y) << sizes[0].x) + int(gl_FragCoord.x);
  int group = texel % groupsOf(sizes[0]);
  int row = texel / groupsOf(sizes[0]) * 4;
  mat4 values = compute(row, group);
  fetchVectors(group);
  // The spare channels of the last group must stay 0, as products read them.
  bvec4 isChannel = lessThan(4 * group + LANES, ivec4(CHANNELS));
  results[0] = where(isChannel, finish(values[0], row, group), vec4(0));
  results[1] = where(isChannel, finish(values[1], row + 1, group), vec4(0));
  results[2] = where(isChannel, finish(values[2], row + 2, group), vec4(0));
  results[3] = where(isChannel, finish(values[3], row + 3, group), vec4(0));
}
