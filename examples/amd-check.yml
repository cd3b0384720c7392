# Copy to .github/workflows/ in a ported project, and change the three marked lines. It needs no GPU.
name: AMD
on: [push, pull_request]
permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-latest
    container: debian:12 # Here rocready fetches a small toolchain from Debian's mirror.
    timeout-minutes: 60
    env:
      ROCREADY_HOME: /opt/rocready-home
      # Change: where rocready is. Not a repository variable, which a pull request from a fork would not get.
      ROCREADY_SOURCE: git+URL@COMMIT
    steps:
      # Change: add what your build needs, such as meson or automake.
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates cmake g++ git make python3-venv
      - uses: actions/checkout@v4
        with:
          submodules: recursive
          persist-credentials: false
      - uses: actions/cache@v4
        with:
          path: /opt/rocready-home
          key: rocready-${{ env.ROCREADY_SOURCE }}
      - run: python3 -m venv /opt/rocready && /opt/rocready/bin/pip install "$ROCREADY_SOURCE"
      # Change: your test command, and a file with what it prints on NVIDIA.
      - run: /opt/rocready/bin/rocready verify . --arch gfx942,gfx1100 --run ./primes --expect expected.txt
