"""The benchmarks. `meson test --benchmark` runs them."""
