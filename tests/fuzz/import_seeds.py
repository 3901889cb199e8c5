"""Writes a small source of each format into the fuzzer's corpus folder."""

import gzip
import lzma
import sys
from pathlib import Path

from support import import_samples as samples

corpus = Path(sys.argv[1])
kineto = samples.write_json(corpus / "kineto", samples.kineto()).read_bytes()
(corpus / "gzip").write_bytes(gzip.compress(kineto))
(corpus / "xz").write_bytes(lzma.compress(kineto, preset=0))
(corpus / "number").write_text("-12.3456e+2")
samples.write_json(corpus / "rocprofv3", samples.rocprof(50))
calls = [samples.call("launch", 1, 1, pid, pid=pid, grid=[4], block=[2]) for pid in (1, 2)]
samples.write_json(corpus / "processes", [*calls, samples.kernel("k", 2, 1)])
(corpus / "export").unlink(missing_ok=True)
samples.write_export(
    corpus / "export",
    StringIds=[{"id": 1, "value": "gemm"}],
    CUPTI_ACTIVITY_KIND_KERNEL=[{"start": 1, "end": 2, "shortName": 1}],
)
