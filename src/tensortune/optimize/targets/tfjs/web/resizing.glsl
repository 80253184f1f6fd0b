// A window's start, over the dilation, is the place in the input that a pixel is sampled at.

vec4 pixel(int image, int y, int x, int group) {
  return fetch(input0, LAYOUT(0), (image * INPUT_SIZE.x + y) * INPUT_SIZE.y + x, group);
}

vec4 sampled(int image, ivec2 start, int group) {
  ivec2 low = min(start / DILATION, INPUT_SIZE - 1);
  if (!BLENDS) return pixel(image, low.x, low.y, group);
  // A neighbour with no share is not read, as it may be NaN.
  ivec2 high = min(low + sign(start % DILATION), INPUT_SIZE - 1);
  vec2 share = vec2(start % DILATION) / vec2(DILATION);
  return mix(
      mix(pixel(image, low.x, low.y, group), pixel(image, low.x, high.y, group), share.y),
      mix(pixel(image, high.x, low.y, group), pixel(image, high.x, high.y, group), share.y),
      share.x);
}

mat4 compute(int row, int group) {
  Windows windows = windowsOf(row);
  mat4 values;
  for (int at = 0; at < 4; at++) {
    ivec2 start = max(ivec2(windows.top[at], windows.left[at]), 0);
    values[at] = sampled(windows.image[at], start, group);
  }
  return values;
}
