"""Run a short program as `python3 -m` does, but without collecting garbage or taking its modules apart at the end.

Usage: briefly.py MODULE [ARGUMENT]...

For one that imports torch and then does little, those two are a third of its time.
"""

import gc
import os
import runpy
import sys


def main() -> None:
    gc.disable()
    del sys.argv[0]
    try:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    except SystemExit as ending:
        if ending.code:
            raise
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)


if __name__ == "__main__":
    main()
