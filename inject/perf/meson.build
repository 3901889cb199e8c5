# CPU samples.
