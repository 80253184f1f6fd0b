// What the fused formulas call.

#define VECTOR(weights, number) fetch(weights, LAYOUT(number), 0, group)
#define OPERAND(tensor, number) \
  fetch(tensor, LAYOUT(number), row / LAYOUT(number).z % LAYOUT(number).w, group)
#define ONE_CHANNEL(tensor, number) \
  fetch(tensor, LAYOUT(number), row / LAYOUT(number).z % LAYOUT(number).w, 0).xxxx

// The built-in max and min may drop NaN.
vec4 larger(vec4 a, vec4 b) {
  return where(isnan(b), b, where(lessThan(a, b), b, a));
}

vec4 smaller(vec4 a, vec4 b) {
  return where(isnan(b), b, where(greaterThan(a, b), b, a));
}

vec4 ifNegative(vec4 x, vec4 value) {
  return where(lessThan(x, vec4(0)), value, x);
}

vec4 sigmoid(vec4 x) {
  return 1.0 / (1.0 + exp(-x));
}

// The built-in overflows on some devices.
vec4 safeTanh(vec4 x) {
  vec4 decayed = exp(-2.0 * abs(x));
  return sign(x) * (1.0 - decayed) / (1.0 + decayed);
}
