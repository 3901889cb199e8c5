"""For the benchmark: prints what a launch callback costs from here; from here under as many more
native frames as its last argument says; and under 20 more Python frames."""

import ctypes
import sys

FOLDER = "/opt/environments/training/lib/python3/site-packages/framework/layers"
BODY = "    hidden = deeper * count + count / 2 - deeper\n" * 6

library = ctypes.CDLL(sys.argv[1])
library.time_callbacks.restype = ctypes.c_double
library.cuInit(0)


def measure(count, deeper):
    return library.time_callbacks(ctypes.c_long(count), ctypes.c_long(deeper))


outermost = measure
for level in range(20):
    scope = {"inner": outermost}
    source = f"def forward_layer_{level}(count, deeper):\n{BODY}    return inner(count, deeper)"
    exec(compile(source, f"{FOLDER}/module_{level}.py", "exec"), scope)
    outermost = scope[f"forward_layer_{level}"]

for _ in range(int(sys.argv[2])):
    print(measure(10_000, 0), measure(10_000, int(sys.argv[3])), outermost(10_000, 0))
