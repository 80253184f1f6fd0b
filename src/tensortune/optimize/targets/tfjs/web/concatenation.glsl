// Joins the channels of up to four tensors. The last input is repeated if there are fewer.

vec4 channelOf(sampler2DArray tensor, ivec4 form, int row, int channel) {
  return transpose(gather(tensor, form, row + LANES, channel >> 2))[channel & 3];
}

vec4 joined(int row, int channel) {
  if (channel < LAYOUT(0).y) return channelOf(input0, LAYOUT(0), row, channel);
  channel -= LAYOUT(0).y;
  if (channel < LAYOUT(1).y) return channelOf(input1, LAYOUT(1), row, channel);
  channel -= LAYOUT(1).y;
  if (channel < LAYOUT(2).y) return channelOf(input2, LAYOUT(2), row, channel);
  return channelOf(input3, LAYOUT(3), row, channel - LAYOUT(2).y);
}

mat4 compute(int row, int group) {
  mat4 channels;
  for (int lane = 0; lane < 4; lane++) channels[lane] = joined(row, 4 * group + lane);
  return transpose(channels);
}
