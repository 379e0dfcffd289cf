import pytest

from tests.helpers import ENVIRONMENT, ROOT, run


@pytest.fixture
def script(tmp_path):
    path = tmp_path / "script.sh"
    path.write_text(f"""#!/usr/bin/env bash
# What it does.
set -euo pipefail
. "{ROOT}/path.sh"
stop_stage=7  # the last stage
name=""  # a name
fast=false  # a switch
item=()  # repeated
hidden=1
. "$LEITAI_ROOT/utils/parse_options.sh"
printf '%s|' "$stop_stage" "$name" "$fast" "${{item[@]}}" "$@"
""")
    return lambda *arguments, **settings: run("bash", path, *arguments, cwd=tmp_path, **settings)


@pytest.mark.parametrize(
    "typed", [["--stop-stage", "3"], ["--stop_stage", "3"], ["--stop-stage=3"], ["--stop_stage=03"]]
)
def test_kaldi_spellings(script, typed):
    assert script(*typed).stdout == "3||false|"


def test_switches_arrays_and_positional_arguments(script):
    assert script("--fast", "--item", "a=1", "--item=b c", "x y").stdout == "7||true|a=1|b c|x y|"
    assert script("--fast", "false").stdout == "7||false|"


def test_values_never_run(script, tmp_path):
    value = "$(touch ran) `touch ran`; touch ran '\" 方言"
    assert script("--name", value).stdout == f"7|{value}|false|"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        (["--stop-stag", "3"], "unknown option --stop-stag. The nearest is --stop-stage"),
        (["--hidden", "2"], "unknown option --hidden"),
        (["--PATH", "x"], "unknown option --PATH"),
        (["--name"], "--name needs a value"),
        (["--name", "--fast"], "--name needs a value"),
        (["--stop-stage", "a[$(touch ran)]"], "takes a whole number"),
        (["--fast=yes"], "takes true or false"),
        (["--config", "absent.conf"], "cannot read --config absent.conf"),
    ],
)
def test_mistakes_are_named(script, typed, message):
    assert message in script(*typed, ok=False).stderr


def test_config_file_as_windows_saves_it_and_the_command_line_wins(script, tmp_path):
    text = "\ufeff# note\r\n\r\nexport name=\"$PLACE/my data\"  # why\r\nstop_stage = 2\r\nitem=(a '$b c')\r\n"
    (tmp_path / "my.conf").write_text(text, encoding="utf-8", newline="")
    done = script("--stop-stage", "5", "--config", "my.conf", env={**ENVIRONMENT, "PLACE": "/data"})
    assert done.stdout == "5|/data/my data|false|a|$b c|"


@pytest.mark.parametrize("line", ['name="$(touch ran)"', "touch ran", "nmae=1", "name=a b", 'name="open'])
def test_config_file_is_never_run(script, tmp_path, line):
    (tmp_path / "my.conf").write_text(f"\n{line}\n")
    assert "my.conf line 2" in script("--config", "my.conf", ok=False).stderr
    assert not (tmp_path / "ran").exists()


def test_help_lists_the_header_and_options(script):
    shown = script("--help").stdout
    assert shown.startswith("What it does.")
    assert "--stop-stage" in shown and "the last stage [7]" in shown and "hidden" not in shown
