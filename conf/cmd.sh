# shellcheck shell=bash
# The launchers. Each is called as:  $cmd [options] [JOB=1:N] LOG COMMAND...
# utils/run.py runs jobs on this machine; `run.py --help` lists the options that a launcher takes.
export cpu_cmd="run.py"
export train_cmd="run.py"
