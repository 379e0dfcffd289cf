# shellcheck shell=bash disable=SC2154  # the variables are the recipe's options
# What the two AS-70 recipes share. It checks --split, --simulate and --aligner, and names the data after them.

input_paths aligner
split=${split,,}
[[ $split =~ ^(challenge|paper|)$ ]] || die "--split $split: expected challenge or paper"
[ "$split" != paper ] || corpus_name+=_paper
[ -z "$aligner" ] || simulate=true
! $simulate || ! $demo || die "--simulate takes fluent speech, so give it a --corpus"
! $simulate || corpus_name+=_stuttered
[ ! -f "$aligner/model/model.json" ] || aligner=$aligner/model

# Stage 0: the demo, or simulated stutter in fluent speech, which from then on is the corpus.
make_corpus() {
  ! $demo || step 0 demo python3 -Pm local.as70.demo "$corpus"
  if $simulate; then
    step 0 simulate python3 -Pm leitai.bin.simulate_stutter --layout local.aishell --aligner "$aligner" "${reading[@]}" \
      ${model:+--training false} "$corpus" "$data/${corpus_name%_decoded}"
    corpus=$data/${corpus_name%_decoded}
    reading+=(--encoding utf-8)
  fi
}
