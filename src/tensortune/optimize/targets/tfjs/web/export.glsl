// Writes one value in each texel, as TensorFlow.js lays out a tensor that is not packed.

#define WIDTH sizes[0].x

out vec4 result;

void main() {
  int index = int(gl_FragCoord.y) * WIDTH + int(gl_FragCoord.x);
  int channel = index % CHANNELS;
  result = vec4(fetch(input0, LAYOUT(0), index / CHANNELS, channel >> 2)[channel & 3]);
}
