// A transposed convolution: the input's pixels lie DILATION apart, with nothing between them.
// A texel of weights holds four input channels, not four output channels.

mat4 compute(int row, int group) {
  Windows windows = windowsOf(row);
  int groups = groupsOf(LAYOUT(0));
  mat4 sum = mat4(0);
  for (int tap = 0; tap < WINDOW.x * WINDOW.y; tap++) {
    ivec4 down = windows.top - tap / WINDOW.y;
    ivec4 across = windows.left - tap % WINDOW.y;
    ivec4 y = min(max(down, 0) / DILATION.x, INPUT_SIZE.x - 1);
    ivec4 x = min(max(across, 0) / DILATION.y, INPUT_SIZE.y - 1);
    bvec4 isPixel = equal((y * DILATION.x ^ down) | (x * DILATION.y ^ across), ivec4(0));
    if (!any(isPixel)) continue;
    ivec4 rows = (windows.image * INPUT_SIZE.x + y) * INPUT_SIZE.y + x;
    int start = 4 * (tap * groupsOf(sizes[0]) + group) * groups;
    mat4 part = mat4(0);
    for (int from = 0; from < groups; from++) {
      mat4 weights = transpose(block(input1, LAYOUT(1).x, start + from, groups));
      part += weights * gather(input0, LAYOUT(0), rows, from);
    }
    sum += onlyRows(isPixel, part);
  }
  return sum;
}
