// cuRAND's host API: Sobol's exact points, and what holds for every pseudo-random generator.
#include <curand.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define OK(call)                                      \
  if (const int status = (call)) {                    \
    printf("line %d: status %d\n", __LINE__, status); \
    exit(1);                                          \
  }

constexpr int kCount = 1 << 18;

template <class T>
T* managed() {
  T* data;
  OK(cudaMallocManaged(&data, kCount * sizeof(T)));
  return data;
}

template <class T>
void moments(const char* name, const T* data) {
  OK(cudaDeviceSynchronize());
  double sum = 0, squares = 0;
  for (int i = 0; i < kCount; ++i) sum += data[i], squares += double(data[i]) * data[i];
  const double mean = sum / kCount;
  printf("%s: mean %.1f, deviation %.1f\n", name, mean, std::sqrt(squares / kCount - mean * mean));
}

curandGenerator_t seeded(curandRngType_t kind, unsigned long long seed, bool on_host = false) {
  curandGenerator_t generator;
  OK(on_host ? curandCreateGeneratorHost(&generator, kind) : curandCreateGenerator(&generator, kind));
  OK(curandSetPseudoRandomGeneratorSeed(generator, seed));
  return generator;
}

int main() {
  float *a = managed<float>(), *b = managed<float>();
  double* doubles = managed<double>();
  unsigned* words = managed<unsigned>();
  curandGenerator_t generator = seeded(CURAND_RNG_PSEUDO_DEFAULT, 1234);
  OK(curandGenerateUniform(generator, a, kCount));
  moments("uniform", a);
  OK(curandGenerateNormal(generator, b, kCount, 3.f, 2.f));
  moments("normal", b);
  OK(curandGenerateLogNormalDouble(generator, doubles, kCount, 0.0, 0.5));
  moments("log-normal", doubles);
  OK(curandGeneratePoisson(generator, words, kCount, 9.0));
  moments("Poisson", words);
  OK(curandDestroyGenerator(generator));

  const auto same = [&](const float* x, const float* y) {
    OK(cudaDeviceSynchronize());
    return std::memcmp(x, y, 1000 * sizeof(float)) == 0;
  };
  OK(curandGenerateUniform(seeded(CURAND_RNG_PSEUDO_XORWOW, 1234), b, kCount));
  printf("same seed, same values: %d\n", same(a, b));
  OK(curandGenerateUniform(seeded(CURAND_RNG_PSEUDO_XORWOW, 1235), b, kCount));
  printf("other seed, same values: %d\n", same(a, b));
  generator = seeded(CURAND_RNG_PSEUDO_XORWOW, 1234);
  OK(curandSetGeneratorOffset(generator, 37));
  OK(curandGenerateUniform(generator, b, kCount));
  printf("an offset skips: %d\n", same(a + 37, b));
  std::vector<float> host(kCount);
  OK(curandGenerateUniform(seeded(CURAND_RNG_PSEUDO_XORWOW, 1234, true), host.data(), kCount));
  printf("host and device agree: %d\n", same(a, host.data()));

  OK(curandCreateGenerator(&generator, CURAND_RNG_QUASI_SOBOL32));
  OK(curandSetQuasiRandomGeneratorDimensions(generator, 5));
  OK(curandSetGeneratorOffset(generator, 1000));
  OK(curandGenerate(generator, words, 15));
  OK(curandGenerateUniform(generator, a, 15));
  OK(curandGenerateNormalDouble(generator, doubles, 15, 1.0, 2.0));
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 15; ++i) printf("Sobol %08x %.6f %.4f\n", words[i], a[i], doubles[i]);
  printf("refused: %d\n", curandGenerate(generator, words, 16) == CURAND_STATUS_LENGTH_NOT_MULTIPLE);

  curandDirectionVectors32_t* narrow;
  curandDirectionVectors64_t* wide;
  OK(curandGetDirectionVectors32(&narrow, CURAND_DIRECTION_VECTORS_32_JOEKUO6));
  OK(curandGetDirectionVectors64(&wide, CURAND_DIRECTION_VECTORS_64_JOEKUO6));
  for (int d : {0, 1, 7, 19999}) printf("directions %08x %08x %016llx\n", narrow[d][3], narrow[d][31], wide[d][20]);
}
