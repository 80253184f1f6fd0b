// Joins the channels of up to four tensors. The last input is repeated if there are fewer.

// The texels that hold a channel of the output, which becomes the channel of its input.
mat4 holding(int row, inout int channel) {
  if (channel < LAYOUT(0).y) return gather(input0, LAYOUT(0), row + LANES, channel >> 2);
  channel -= LAYOUT(0).y;
  if (channel < LAYOUT(1).y) return gather(input1, LAYOUT(1), row + LANES, channel >> 2);
  channel -= LAYOUT(1).y;
  if (channel < LAYOUT(2).y) return gather(input2, LAYOUT(2), row + LANES, channel >> 2);
  channel -= LAYOUT(2).y;
  return gather(input3, LAYOUT(3), row + LANES, channel >> 2);
}

mat4 compute(int row, int group) {
  bool isAligned = ((LAYOUT(0).y | LAYOUT(1).y | LAYOUT(2).y) & 3) == 0;
  mat4 channels;
  for (int lane = 0; lane < 4; lane++) {
    int channel = 4 * group + lane;
    mat4 texels = holding(row, channel);
    if (isAligned) return texels;
    channels[lane] = transpose(texels)[channel & 3];
  }
  return transpose(channels);
}
