"""Run a command, and write its wall time and peak resident bytes to a file.

Usage: python stopwatch.py RESULT_FILE COMMAND...

This is a process of its own because on Linux a child's peak starts at its parent's, and the
harness may have just generated a large log.
"""

import os
import sys
import time

if __name__ == "__main__":
    result_file, *command = sys.argv[1:]
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    with open(result_file, "w") as file:
        print(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=file)
    sys.exit(os.waitstatus_to_exitcode(status))
