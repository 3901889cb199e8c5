"""A Python program for the simulator, which runs the scene that its argument names. At each launch
it notes what the interpreter says its frames are, and it prints those as JSON."""

import asyncio
import contextlib
import ctypes
import json
import sys
import threading

cuda = ctypes.CDLL("libcuda.so.1")  # calls release the GIL
cuda_with_gil = ctypes.PyDLL("libcuda.so.1")
module, kernel = ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0)
cuda.cuModuleLoadData(ctypes.byref(module), b"work")
cuda.cuModuleGetFunction(ctypes.byref(kernel), module, b"work")
witnessed = []


def witness():
    frames, frame = [], sys._getframe(1)
    while frame:
        code = frame.f_code
        name = getattr(code, "co_qualname", code.co_name)
        frames.append([name, code.co_filename, frame.f_lineno])
        frame = frame.f_back
    witnessed.append(frames)
    return kernel


def launch(library=cuda):
    library.sim_runtime_launch(witness())


class Layer:
    def __init__(self):
        launch()

    def __call__(self):
        launch()

    def __del__(self):
        launch()

    @property
    def weight(self):
        return launch()


def batches():
    yield launch()
    yield from (launch() for _ in range(2))


@contextlib.contextmanager
def scope():
    launch()
    yield
    launch()


async def serve():
    await asyncio.sleep(0)
    launch()


def language():
    """Often enough for the interpreter to specialise its instructions."""
    for _ in range(40):
        layer = Layer()
        layer()
        del layer
        with scope():
            [Layer().weight for _ in batches()]
        try:
            raise ValueError
        except ValueError:
            print(
                end="",
                flush=launch(),
            )
    asyncio.run(serve())
    launch(cuda_with_gil)
    thread = threading.Thread(target=launch)
    thread.start()
    thread.join()


def run_source(source, file):
    exec(compile(source, file, "exec"), {"launch": launch})


def generated():
    """Each code object takes the place in memory of the one before."""
    for i in range(50):
        run_source(f"def f{i:02}(): launch()\nf{i:02}()", "<string>")
    for i in range(50):
        run_source("launch()", f"file{i:02}")
    for i in range(50):
        run_source("\n" * i + "launch()", "<string>")
    run_source(("x = 1\n" * 50 + "\n" * 300 + "launch()\n") * 40, "long")


def names():
    class Text(str):
        pass

    for name in ("größe", "层", "𠀀"):
        run_source(f"def {name}(): launch()\n{name}()", f"/{name}/\udcff.py")
    exec(compile("launch()", "", "exec").replace(co_filename=Text("of a subclass")))


def descend(depth):
    return descend(depth - 1) if depth else launch()


def deep():
    sys.setrecursionlimit(5000)
    descend(1500)


def through_libc():
    @ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
    def compare(left, right):
        descend(2)
        return 0

    ctypes.CDLL("libc.so.6").qsort(ctypes.create_string_buffer(2), 2, 1, compare)


def daemons():
    """They are still launching as the interpreter finalizes."""

    def keep_launching():
        ready.wait()
        while True:
            cuda.sim_runtime_launch(kernel)

    ready = threading.Barrier(5)
    for _ in range(4):
        threading.Thread(target=keep_launching, daemon=True).start()
    ready.wait()
    launch()


def gil_held_elsewhere():
    """The main thread keeps the GIL until the other has launched."""
    helper = sys.argv[-1]
    thread = threading.Thread(target=lambda: ctypes.CDLL(helper).launch_on_cue(witness()))
    thread.start()
    ctypes.CDLL(helper).await_launcher()
    ctypes.PyDLL(helper).cue_and_await_launch()
    thread.join()


globals()[sys.argv[1]]()
print(json.dumps(witnessed), flush=True)
