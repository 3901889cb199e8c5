"""gtrace's GPU traces as Arrow tables.

>>> kernels = gtdecode.open("runs/").table("concurrent_kernel")
>>> kernels.group_by("demangled").aggregate([("duration", "sum")])
"""

from gtdecode._job import IncompleteTraceWarning, Job, open
from gtdecode._library import Trace, TraceError

__all__ = ["IncompleteTraceWarning", "Job", "Trace", "TraceError", "open"]
