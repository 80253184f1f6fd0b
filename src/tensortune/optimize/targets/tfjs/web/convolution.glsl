mat4 compute(int row, int group) {
  Windows windows = windowsOf(row);
  int groups = groupsOf(LAYOUT(0));
  int apart = groupsOf(LAYOUT(1));
  mat4 sum = mat4(0);
  for (int tap = 0; tap < WINDOW.x * WINDOW.y; tap++) {
    bvec4 isInside;
    ivec4 rows = rowsAt(windows, tap / WINDOW.y, tap % WINDOW.y, isInside);
    mat4 part = mat4(0);
    for (int from = 0; from < groups; from++) {
      mat4 weights = block(input1, LAYOUT(1).x, 4 * (tap * groups + from) * apart + group, apart);
      part += weights * gather(input0, LAYOUT(0), rows, from);
    }
    sum += onlyRows(isInside, part);
  }
  return sum;
}
