mat4 compute(int row, int group) {
  Windows windows = windowsOf(row);
  mat4 sum = mat4(0);
  for (int down = 0; down < WINDOW.x; down++) {
    for (int across = 0; across < WINDOW.y; across++) {
      bvec4 isInside;
      mat4 values = gather(input0, LAYOUT(0), rowsAt(windows, down, across, isInside), group);
      vec4 weights = fetch(input1, LAYOUT(1), down * WINDOW.y + across, group);
      sum += matrixCompMult(mat4(weights, weights, weights, weights), onlyRows(isInside, values));
    }
  }
  return sum;
}
