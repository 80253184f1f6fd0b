// The mean of each row, as layer normalisation needs it. Spare channels hold 0.

mat4 compute(int row, int group) {
  mat4 sum = mat4(0);
  for (int from = 0; from < groupsOf(LAYOUT(0)); from++) {
    sum += gather(input0, LAYOUT(0), row + LANES, from);
  }
  vec4 means = vec4(1) * sum / float(LAYOUT(0).y);
  return mat4(means.xxxx, means.yyyy, means.zzzz, means.wwww);
}
