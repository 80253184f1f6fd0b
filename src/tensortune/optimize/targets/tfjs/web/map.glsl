// All the work is in `finish`.

mat4 compute(int row, int group) {
  return mat4(0);
}
