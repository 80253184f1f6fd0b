// Reads a tensor whose values lie one after another. Its layout holds the texture's width, the
// place of the first value, and the values in a texel.

float valueAt(int index) {
  int texel = index / LAYOUT(0).z;
  ivec2 place = ivec2(texel % LAYOUT(0).x, texel / LAYOUT(0).x);
  return texelFetch(input0, place, 0)[index % LAYOUT(0).z];
}

vec4 groupAt(int row, int group) {
  int start = LAYOUT(0).y + row * CHANNELS + 4 * group;
  return vec4(valueAt(start), valueAt(start + 1), valueAt(start + 2), valueAt(start + 3));
}

mat4 compute(int row, int group) {
  return mat4(
      groupAt(row, group), groupAt(row + 1, group), groupAt(row + 2, group),
      groupAt(row + 3, group));
}
