// Keeps the order of the values, in rows of another length.

vec4 groupAt(int row, int group) {
  ivec4 form = LAYOUT(0);
  ivec4 index = row * CHANNELS + 4 * group + LANES;
  ivec4 rows = index / form.y;
  ivec4 channels = index - rows * form.y;
  if (form.y == CHANNELS || ((form.y | CHANNELS) & 3) == 0) {
    return fetch(input0, form, rows.x, channels.x >> 2);
  }
  vec4 values;
  for (int lane = 0; lane < 4; lane++) {
    values[lane] = fetch(input0, form, rows[lane], channels[lane] >> 2)[channels[lane] & 3];
  }
  return values;
}

mat4 compute(int row, int group) {
  mat4 values = mat4(0);
  for (int at = 0; at < min(4, ROWS - row); at++) values[at] = groupAt(row + at, group);
  return values;
}
