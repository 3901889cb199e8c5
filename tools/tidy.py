"""Runs clang-tidy once per file, in parallel: tidy.py BUILD_FOLDER FILE..."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path


def main() -> None:
    build, *files = sys.argv[1:]
    # Left alone, clang-tidy would check a file again for each target that compiles it.
    commands = {
        Path(entry["directory"], entry["file"]).resolve(): entry
        for entry in json.loads(Path(build, "compile_commands.json").read_text())
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            command = ["clang-tidy-22", "--quiet", "-p", folder, file]
            result = subprocess.run(command, capture_output=True, text=True)
            if result.returncode:
                print(result.stdout or result.stderr, end="")
            return result.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            sys.exit(not all(list(pool.map(passes, files))))


if __name__ == "__main__":
    main()
