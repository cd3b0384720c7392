// cuRAND's device API: the XORWOW, Philox and Sobol sequences, and the moments of the other generators' draws.
#include <cmath>
#include <cstdio>
#include <curand_kernel.h>

constexpr int THREADS = 4, SLOTS = 24;

__device__ double results[THREADS][SLOTS];

template <class State> __device__ double *common(State *state, double *out) {
  *out++ = curand(state);
  *out++ = curand_uniform(state);
  *out++ = curand_uniform_double(state);
  for (int i = 0; i < 3; i++) *out++ = curand_normal(state);
  for (int i = 0; i < 2; i++) *out++ = curand_normal_double(state);
  skipahead(1000003u, state);
  *out++ = curand(state);
  return out;
}

template <class State> __device__ double *pseudorandom(State *state, double *out) {
  curand_init(0x123456789abcull + threadIdx.x / 2, threadIdx.x * 70001ull, threadIdx.x * 7, state);
  out = common(state, out);
  skipahead_sequence(3, state);
  *out++ = curand(state);
  *out++ = curand_normal2(state).y;
  *out++ = curand_normal2_double(state).x;
  *out++ = curand_log_normal2(state, 0.5f, 0.25f).x;
  return out;
}

__global__ void xorwow() {
  __shared__ curandState states[THREADS];
  pseudorandom(&states[threadIdx.x], results[threadIdx.x]);
}

__global__ void philox() {
  curandStatePhilox4_32_10_t state;
  double *out = pseudorandom(&state, results[threadIdx.x]);
  uint4 words = curand4(&state);
  *out++ = words.x ^ words.y >> 1 ^ words.z >> 2 ^ words.w >> 3;
  *out++ = curand_uniform4(&state).z;
  *out++ = curand_normal4(&state).w;
  *out++ = curand_uniform2_double(&state).y;
  *out++ = curand(&state);
}

__global__ void sobol() {
  curandDirectionVectors32_t directions;
  directions[0] = 1u << 31;
  for (int i = 1; i < 32; i++) directions[i] = directions[i - 1] ^ directions[i - 1] >> 1;
  curandStateScrambledSobol32_t state;
  curand_init(directions, 0x9e3779b9u, threadIdx.x * 100 + 5, &state);
  common(&state, results[threadIdx.x]);
}

// These sequences are not the same everywhere, so only whether their moments are plausible is kept.
__global__ void moments() {
  constexpr int DRAWS = 2000;
  const double lambda = 0.5 * pow(30.0, (double)threadIdx.x);
  curandStateMRG32k3a state;
  curand_init(42, threadIdx.x, 0, &state);
  double uniform = 0, normal = 0, poisson = 0, spread = 0;
  for (int i = 0; i < DRAWS; i++) {
    double z = curand_normal(&state), k = curand_poisson(&state, lambda) - lambda;
    uniform += curand_uniform(&state) / DRAWS;
    normal += z * z / DRAWS;
    poisson += k / sqrt(lambda) / DRAWS;
    spread += k * k / lambda / DRAWS;
  }
  double *out = results[threadIdx.x];
  out[0] = fabs(uniform - 0.5) < 0.03;
  out[1] = fabs(normal - 1) < 0.15;
  out[2] = fabs(poisson) < 0.1;
  out[3] = fabs(spread - 1) < 0.2;
}

bool run(const char *name, void (*kernel)(), int count) {
  double out[THREADS][SLOTS];
  kernel<<<1, THREADS>>>();
  if (cudaMemcpyFromSymbol(out, results, sizeof out) != cudaSuccess) return false;
  for (int thread = 0; thread < THREADS; thread++) {
    printf("%s %d:", name, thread);
    for (int i = 0; i < count; i++) printf(out[thread][i] == floor(out[thread][i]) ? " %.0f" : " %.3f", out[thread][i]);
    printf("\n");
  }
  return true;
}

int main() {
  bool ok = run("xorwow", xorwow, 13) && run("philox", philox, 18) && run("sobol", sobol, 9) &&
            run("moments", moments, 4);
  return ok ? 0 : 1;
}
