# shellcheck shell=bash
# The launchers. Each is called as:  $cmd [options] [JOB=1:N] LOG COMMAND...
# `run.py --help` lists the options that a launcher takes. Put your choice after `:-`, or set the variable.
case ${LEITAI_LAUNCHER:-local} in
  local)
    export cpu_cmd="run.py"
    export train_cmd="run.py"
    ;;
  slurm) # conf/slurm.conf has the partitions and the account
    export cpu_cmd="slurm.py --mem 8G"
    export train_cmd="slurm.py --nodes ${LEITAI_NODES:-1} --mem $((24 * (${ngpu:-0} > 1 ? ngpu : 1)))G --num-threads $((8 * (${ngpu:-0} > 1 ? ngpu : 1)))"
    ;;
  *) die "the launcher in conf/cmd.sh, or LEITAI_LAUNCHER, is neither local nor slurm" ;;
esac
