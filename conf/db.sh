# shellcheck shell=bash
# Where the corpora are: one variable a recipe, named after it. A bare `bash run.sh` runs every recipe that has one.
# Put the path after `:-`, or set the variable in the environment. A relative path starts at the checkout.
export AS70_ASR="${AS70_ASR:-}"
export AS70_SED="${AS70_SED:-}"
export CCF_RESTORATION="${CCF_RESTORATION:-}"
export CCF_SEPARATION="${CCF_SEPARATION:-}"
export IFLYTEK_DIALECT="${IFLYTEK_DIALECT:-}"
export RAMC_ASR="${RAMC_ASR:-}"
export RAMC_DIARIZATION="${RAMC_DIARIZATION:-}"
