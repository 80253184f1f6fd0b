// A 1x1 convolution, or a matrix product: 8 reads for 64 multiplications.

mat4 compute(int row, int group) {
  ivec4 form = LAYOUT(0);
  int groups = groupsOf(form);
  int shift = LAYOUT(1).x;
  int apart = groupsOf(LAYOUT(1));
  int start = (row >> 2) * groups;
  mat4 sum = mat4(0);
  for (int from = 0; from < groups; from++) {
    ivec2 place = placeOf(form, start + from);
    mat4 values = mat4(
        texelFetch(input0, ivec3(place, 0), 0), texelFetch(input0, ivec3(place, 1), 0),
        texelFetch(input0, ivec3(place, 2), 0), texelFetch(input0, ivec3(place, 3), 0));
    sum += block(input1, shift, 4 * from * apart + group, apart) * values;
  }
  return sum;
}
