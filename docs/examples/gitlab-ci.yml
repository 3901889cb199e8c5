# Add to .gitlab-ci.yml. It expects gtrace on the runner's PATH.
gpu-performance:
  tags: [gpu]
  resource_group: gpu-performance # one job at a time on the GPU
  script:
    - gtrace record --repeat 5 -o head/ -- python train.py --steps 20
    - gtrace diff --base perf/baseline.json --head head/ --budget perf/budget.ini -o diff.xml -o diff.html
  artifacts:
    when: always
    paths: [diff.html, head/]
    reports:
      junit: diff.xml
