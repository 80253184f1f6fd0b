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

// As in the stock kernel, 0 over 0 is 1.
vec4 quotient(vec4 a, vec4 b) {
  return where(equal(a, b), vec4(1), a / b);
}

// Where the stock kernels start their search for the largest value.
const float LOWEST = -1e20;

vec4 ifNegative(vec4 x, vec4 value) {
  return where(lessThan(x, vec4(0)), value, x);
}

// The built-in may turn NaN into infinity. This is used wherever a stock kernel checks for that.
vec4 exponential(vec4 x) {
  return where(isnan(x), x, exp(x));
}

vec4 elu(vec4 x) {
  return where(greaterThanEqual(x, vec4(0)), x, exp(x) - 1.0);
}

vec4 sigmoid(vec4 x) {
  return 1.0 / (1.0 + exponential(-x));
}

// The built-in overflows on some devices.
vec4 safeTanh(vec4 x) {
  vec4 decayed = exp(-2.0 * abs(x));
  return sign(x) * (1.0 - decayed) / (1.0 + decayed);
}

// Abramowitz and Stegun's formula 7.1.26, which the stock kernel uses too.
vec4 errorFunction(vec4 x) {
  vec4 t = 1.0 / (1.0 + 0.3275911 * abs(x));
  vec4 sum = ((1.061405429 * t - 1.453152027) * t + 1.421413741) * t - 0.284496736;
  return sign(x) * (1.0 - (sum * t + 0.254829592) * t * exp(-x * x));
}

// Adding 1 would round a tiny value away. NaN takes the stock kernel's way.
vec4 softplus(vec4 x) {
  vec4 decayed = exp(-abs(x));
  vec4 excess = where(lessThan(decayed, vec4(1e-4)), decayed, log(1.0 + decayed));
  return where(isnan(x), log(exp(x) + 1.0), ifNegative(x, vec4(0)) + excess);
}
