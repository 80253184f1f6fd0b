vec4 scores(int row, int group) {
  bvec4 isChannel = lessThan(4 * group + LANES, ivec4(CHANNELS));
  return where(isChannel, fetch(input0, LAYOUT(0), row, group), vec4(-3.4028234e38));
}

vec4 shares(int row, int group) {
  vec4 most = vec4(LOWEST);
  for (int other = 0; other < groupsOf(LAYOUT(0)); other++) most = max(most, scores(row, other));
  float top = max(max(most.x, most.y), max(most.z, most.w));
  vec4 sum = vec4(0);
  for (int other = 0; other < groupsOf(LAYOUT(0)); other++) {
    sum += exponential(scores(row, other) - top);
  }
  return quotient(exponential(scores(row, group) - top), vec4(dot(sum, vec4(1))));
}

mat4 compute(int row, int group) {
  mat4 values = mat4(0);
  for (int at = 0; at < min(4, ROWS - row); at++) values[at] = shares(row + at, group);
  return values;
}
