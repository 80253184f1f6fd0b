// The largest value or the mean of what a window covers. Padding is the mean of a 1x1 window.

vec4 pooled(int image, ivec2 start, int group) {
  ivec2 from = max(start, 0);
  ivec2 to = min(start + WINDOW, INPUT_SIZE);
  vec4 sum = vec4(0);
  vec4 most = vec4(LOWEST);
  for (int y = from.x; y < to.x; y++) {
    for (int x = from.y; x < to.y; x++) {
      vec4 value = fetch(input0, LAYOUT(0), (image * INPUT_SIZE.x + y) * INPUT_SIZE.y + x, group);
      sum += value;
      // Stock reductions keep NaN, and stock pooling leaves it to the device's built-in.
      most = KEEPS_NAN ? larger(most, value) : max(value, most);
    }
  }
  ivec2 covered = max(to - from, 1);
  return TAKES_LARGEST ? most : sum / float(covered.x * covered.y);
}

mat4 compute(int row, int group) {
  Windows windows = windowsOf(row);
  mat4 values = mat4(0);
  for (int at = 0; at < min(4, ROWS - row); at++) {
    values[at] = pooled(windows.image[at], ivec2(windows.top[at], windows.left[at]), group);
  }
  return values;
}
