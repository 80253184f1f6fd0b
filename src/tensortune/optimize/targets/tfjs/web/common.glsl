// What every kernel shares. Sizes are uniforms, so layers of all shapes share a program.
//
// A tensor is a list of rows (pixels), and a texel holds a group of four channels of one row. Four
// rows lie in the four layers of an array texture, so that one fragment writes all of them and
// reads each weight once. Texels are numbered in a texture whose width is a power of two.

uniform ivec4 sizes[4 + INPUTS];

#define CHANNELS sizes[0].y
#define ROWS sizes[0].z
#define OUTPUT_SIZE sizes[1].xy
#define INPUT_SIZE sizes[1].zw
#define WINDOW sizes[2].xy
#define STRIDE sizes[2].zw
#define DILATION sizes[3].xy
#define PADDING sizes[3].zw
// The width's exponent, the channels, and how often a row repeats and how many there are.
#define LAYOUT(number) sizes[4 + number]

const ivec4 LANES = ivec4(0, 1, 2, 3);

int groupsOf(ivec4 form) {
  return (form.y + 3) >> 2;
}

ivec2 placeOf(ivec4 form, int texel) {
  return ivec2(texel & ((1 << form.x) - 1), texel >> form.x);
}

vec4 fetch(sampler2DArray tensor, ivec4 form, int row, int group) {
  return texelFetch(tensor, ivec3(placeOf(form, (row >> 2) * groupsOf(form) + group), row & 3), 0);
}

vec4 fetch(sampler2D weights, ivec4 form, int row, int group) {
  return texelFetch(weights, placeOf(form, row * groupsOf(form) + group), 0);
}

// The weights from a group of input channels to one of output channels: four texels, evenly apart.
mat4 block(sampler2D weights, int shift, int texel, int apart) {
  ivec4 texels = texel + apart * LANES;
  ivec4 x = texels & ((1 << shift) - 1);
  ivec4 y = texels >> shift;
  return mat4(
      texelFetch(weights, ivec2(x.x, y.x), 0), texelFetch(weights, ivec2(x.y, y.y), 0),
      texelFetch(weights, ivec2(x.z, y.z), 0), texelFetch(weights, ivec2(x.w, y.w), 0));
}

// Unlike a product with 0, this hides NaN.
vec4 where(bvec4 condition, vec4 value, vec4 otherwise) {
  return mix(otherwise, value, condition);
}

// The windows of four rows of the output.
struct Windows {
  ivec4 image;
  ivec4 top;
  ivec4 left;
};

Windows windowsOf(int row) {
  ivec4 line = (row + LANES) / OUTPUT_SIZE.y;
  ivec4 image = line / OUTPUT_SIZE.x;
  return Windows(
      image, (line - image * OUTPUT_SIZE.x) * STRIDE.x - PADDING.x,
      (row + LANES - line * OUTPUT_SIZE.y) * STRIDE.y - PADDING.y);
}

// The input's rows at one place of each window. Those in the padding are moved inside.
ivec4 rowsAt(Windows windows, int down, int across, out bvec4 isInside) {
  ivec4 y = windows.top + down * DILATION.x;
  ivec4 x = windows.left + across * DILATION.y;
  ivec4 innerY = clamp(y, 0, INPUT_SIZE.x - 1);
  ivec4 innerX = clamp(x, 0, INPUT_SIZE.y - 1);
  isInside = equal((y ^ innerY) | (x ^ innerX), ivec4(0));
  return (windows.image * INPUT_SIZE.x + innerY) * INPUT_SIZE.y + innerX;
}

mat4 gather(sampler2DArray tensor, ivec4 form, ivec4 rows, int group) {
  ivec4 texels = (rows >> 2) * groupsOf(form) + group;
  ivec4 x = texels & ((1 << form.x) - 1);
  ivec4 y = texels >> form.x;
  ivec4 layer = rows & 3;
  return mat4(
      texelFetch(tensor, ivec3(x.x, y.x, layer.x), 0),
      texelFetch(tensor, ivec3(x.y, y.y, layer.y), 0),
      texelFetch(tensor, ivec3(x.z, y.z, layer.z), 0),
      texelFetch(tensor, ivec3(x.w, y.w, layer.w), 0));
}

mat4 onlyRows(bvec4 isKept, mat4 rows) {
  return mat4(
      where(isKept.xxxx, rows[0], vec4(0)), where(isKept.yyyy, rows[1], vec4(0)),
      where(isKept.zzzz, rows[2], vec4(0)), where(isKept.wwww, rows[3], vec4(0)));
}
