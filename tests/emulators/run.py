"""Run compiled scripts in an emulator. This has an environment of its own, since they pin other libraries.

Each line of input is JSON with a script, the tables that it reads, and the names of its results.
Each line of output has the results' rows, or an error.
"""

import json
import sys
from importlib import import_module

emulator = import_module({"bigquery": "bigquery", "snowflake": "snow"}[sys.argv[1]])
for line in sys.stdin:
    try:
        answer = {"results": emulator.run(**json.loads(line))}
    except RuntimeError as error:
        answer = {"error": str(error)}
    print(json.dumps(answer, default=float), flush=True)
