//! Help, completions, suggestions and progress. Run these through `cargo xtask exec`.

use std::process::Command;

const CLSPAWN: &str = env!("CARGO_BIN_EXE_clspawn");
const TREE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/layer/tree.cl");

/// All that a shell command prints. It has the program as `$CLSPAWN`, and a source as `$TREE`.
fn shell(line: &str) -> String {
    let mut command = Command::new("bash");
    command.args(["-c", line]).envs([("CLSPAWN", CLSPAWN), ("TREE", TREE), ("TERM", "xterm")]);
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn every_command_has_an_example_in_its_help() {
    for command in
        ["", "setup", "devices", "build", "run", "compare", "soak", "exec", "completions"]
    {
        let help = shell(&format!("\"$CLSPAWN\" {command} --help"));
        let examples = help.split_once("Example").map(|(_, examples)| examples);
        assert!(examples.is_some_and(|it| it.contains(&format!("clspawn {command}"))), "{help}");
    }
}

#[test]
fn bash_completes_a_command() {
    let completed = shell(
        "source <(\"$CLSPAWN\" completions bash); COMP_WORDS=(clspawn exe); COMP_CWORD=1
        _clspawn clspawn exe clspawn; echo ${COMPREPLY[@]}",
    );
    assert_eq!(completed, "exec\n");
}

#[test]
fn a_slip_in_a_name_gets_a_suggestion() {
    let run = |options| shell(&format!("\"$CLSPAWN\" run \"$TREE\" --global 1 {options}"));
    assert!(run("--kernel gorw").contains("did you mean `grow`?"));
    assert!(run("--kernel grow --arg Dept=1").contains("did you mean `depth`?"));
    assert!(!run("--kernel banana").contains("did you mean"));
}

#[test]
fn a_long_run_shows_progress_on_a_terminal_and_not_in_a_pipe() {
    let run = "\"$CLSPAWN\" run \"$TREE\" --kernel grow --global 1 --arg count=zeros:1 \
        --arg depth=60 --timeout 1.5";
    assert!(shell(&format!("script -qc '{run}' /dev/null")).contains(" s: running, "));
    assert_eq!(shell(run), "error: timed out after 1.5 s\n");
}
